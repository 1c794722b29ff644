"""Finds DINOv2-small's weights and keeps them in the cache, prepared for an engine."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek_dino.engines import EngineName, choose_engine, prepare_arrays

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
# Raise this when the prepared arrays or the vectors change: caches and indexes are keyed on it.
NETWORK_VERSION = 3

WAYS_OUT = f"""You can:
  - copy {WEIGHTS_FILE} from https://huggingface.co/{REPOSITORY} into a folder,
    and name that folder with --model-dir or PATCHSEEK_MODEL_DIR
  - set HF_ENDPOINT to a Hugging Face mirror that this host can reach
  - search without a model: --generator imabag"""


def model_fingerprint() -> str:
    """Names the vectors that the encoder makes. Needs neither the model nor the network."""
    return f"dinov2-small-{WEIGHTS_SHA256[:16]}-{NETWORK_VERSION}"


def fetch_model(settings: Settings | None = None, engine: EngineName | None = None) -> Path:
    """The file of weights prepared for `engine`, or for this host's. Made on first use."""
    from filelock import FileLock

    settings = settings or Settings()
    engine = engine or choose_engine(settings.provider)
    model = settings.cache / "models" / f"{model_fingerprint()}-{engine}.safetensors"
    if model.is_file():
        return model
    try:
        model.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(model.with_suffix(".lock")):
            if not model.is_file():
                _prepare(find_weights(settings), engine, model)
    except OSError as error:
        raise PatchseekError(
            f"Cannot prepare the model in {model.parent}: {error.strerror}. "
            "Name a folder that is writable and has 100 MB free with PATCHSEEK_CACHE."
        ) from error
    return model


def find_weights(settings: Settings) -> Path:
    """The checked safetensors file, from the named folder or else from Hugging Face."""
    weights = settings.model_dir / WEIGHTS_FILE if settings.model_dir else _download()
    try:
        with weights.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise PatchseekError(f"Cannot read {weights}: {error.strerror}.\n{WAYS_OUT}") from error
    if digest != WEIGHTS_SHA256:
        raise PatchseekError(
            f"{weights} is damaged, or is not {REPOSITORY}: its SHA-256 should be "
            f"{WEIGHTS_SHA256}.\n{WAYS_OUT}"
        )
    return weights


def _download() -> Path:
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(REPOSITORY, WEIGHTS_FILE, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # The download retries an unreachable host for minutes, so ask once beforehand.
        url = hub.hf_hub_url(REPOSITORY, WEIGHTS_FILE, revision=REVISION)
        hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        return Path(hub.hf_hub_download(REPOSITORY, WEIGHTS_FILE, revision=REVISION))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise PatchseekError(
            f"Cannot download the model {REPOSITORY} (88 MB): {cause}\n{WAYS_OUT}"
        ) from error


def _prepare(weights: Path, engine: EngineName, model: Path) -> None:
    from safetensors.numpy import load_file, save

    from patchseek_dino.network import fold

    network = fold(load_file(weights))
    arrays = {"positions": network.positions, **prepare_arrays(network, engine)}
    partial = model.with_suffix(".partial")
    with partial.open("wb") as stream:
        stream.write(save(arrays))
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(model)
