"""Finds DINOv2-small's weights and keeps the graph built from them in the cache."""

from __future__ import annotations

import hashlib
from pathlib import Path

from patchseek.errors import PatchseekError
from patchseek.settings import Settings

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
# Raise this with any change to the graph: cached graphs and stored vectors depend on it.
GRAPH_VERSION = 1
CPU_PROVIDER = "CPUExecutionProvider"

WAYS_OUT = f"""You can:
  - copy {WEIGHTS_FILE} from https://huggingface.co/{REPOSITORY} into a folder,
    and name that folder with --model-dir or PATCHSEEK_MODEL_DIR
  - set HF_ENDPOINT to a Hugging Face mirror that this host can reach
  - search without a model: --generator imabag"""


def model_fingerprint() -> str:
    """Names the vectors that the encoder makes. Needs neither the model nor the network."""
    return f"dinov2-small-{WEIGHTS_SHA256[:16]}-{GRAPH_VERSION}"


def fetch_model(settings: Settings | None = None) -> Path:
    """The ONNX file for the chosen provider, built on first use."""
    from filelock import FileLock

    settings = settings or Settings()
    quantised = settings.provider == CPU_PROVIDER
    precision = "int8" if quantised else "float32"
    model = settings.cache / "models" / f"{model_fingerprint()}-{precision}.onnx"
    if model.is_file():
        return model
    try:
        model.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(model.with_suffix(".lock")):
            if not model.is_file():
                _build(find_weights(settings), model, quantised)
    except OSError as error:
        raise PatchseekError(
            f"Cannot prepare the model in {model.parent}: {error}. "
            "Free some space there, or name another folder with PATCHSEEK_CACHE."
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
    from huggingface_hub import hf_hub_download

    try:
        # A copy of a pinned revision in Hugging Face's cache is used without any request.
        return Path(hf_hub_download(REPOSITORY, WEIGHTS_FILE, revision=REVISION))
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise PatchseekError(
            f"Cannot download the model {REPOSITORY} (88 MB): {cause}\n{WAYS_OUT}"
        ) from error


def _build(weights: Path, model: Path, quantised: bool) -> None:
    import os

    from safetensors.numpy import load_file

    from patchseek_dino.graph import build_graph

    partial = model.with_suffix(".partial")
    with partial.open("wb") as stream:
        stream.write(build_graph(load_file(weights), quantised).SerializeToString())
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(model)
