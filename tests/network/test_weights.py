import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek_dino import engines, weights
from patchseek_dino.encoder import Encoder
from patchseek_dino.weights import fetch_model, model_fingerprint

WAYS_OUT = ("--model-dir", "PATCHSEEK_MODEL_DIR", "HF_ENDPOINT", "--generator imabag")


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def broken_hub():
    """Its address, and the requests that it has answered with 503."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(503)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_workers_that_start_together_prepare_the_model_once(tmp_path, weights_file, monkeypatch):
    reads, find_weights = [], weights.find_weights
    monkeypatch.setattr(weights, "find_weights", lambda s: reads.append(s) or find_weights(s))
    settings = Settings(cache=tmp_path, model_dir=weights_file.parent)
    with ThreadPoolExecutor() as pool:
        (model,) = set(pool.map(fetch_model, [settings] * 3))
    assert fetch_model(Settings(cache=tmp_path, model_dir=tmp_path / "unplugged")) == model
    assert len(reads) == 1

    model.write_bytes(model.read_bytes()[:1000])
    with pytest.raises(PatchseekError, match="Delete it"):
        Encoder(settings)


@pytest.mark.parametrize(("content", "cause"), [(None, "Cannot read"), (b"other", "SHA-256")])
def test_missing_or_other_weights_are_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(PatchseekError, match=cause) as refusal:
        fetch_model(Settings(cache=tmp_path, model_dir=tmp_path))
    assert all(way in str(refusal.value) for way in WAYS_OUT)


def test_a_failed_download_is_not_retried_and_names_the_ways_out(tmp_path, broken_hub):
    address, requests = broken_hub
    result = run_python(
        "from patchseek_dino.weights import fetch_model; fetch_model()",
        HF_ENDPOINT=address,
        HF_HUB_CACHE=str(tmp_path),
        PATCHSEEK_CACHE=str(tmp_path),
        PATCHSEEK_MODEL_DIR="",
    )
    message = result.stderr.rpartition("PatchseekError: ")[2]
    assert all(part in message for part in ("503", *WAYS_OUT))
    assert len(requests) == 1


def test_downloaded_weights_are_found_without_a_request(weights_file, broken_hub):
    address, requests = broken_hub
    code = "from patchseek_dino.weights import *; print(find_weights(Settings()))"
    assert run_python(code, HF_ENDPOINT=address).stdout.strip() == str(weights_file)
    assert not requests


def test_the_fingerprint_needs_no_heavy_import():
    result = run_python(
        "import sys; from patchseek_dino.weights import model_fingerprint\n"
        "heavy = {'onnxruntime', 'numba', 'huggingface_hub'}\n"
        "print(model_fingerprint(), *heavy & set(sys.modules))"
    )
    assert result.stdout.split() == [model_fingerprint()]


def test_an_unavailable_provider_is_named(tmp_path):
    with pytest.raises(
        PatchseekError, match=r"AbacusProvider is not available.*CPUExecutionProvider"
    ):
        fetch_model(Settings(cache=tmp_path, provider="AbacusProvider"))


@pytest.mark.parametrize(
    ("features", "engine"),
    [
        ({"avx2", "fma"}, "avx2"),
        ({"avx2", "fma", "avxvnni"}, "onnx-int8"),
        ({"avx2", "fma", "avx512vnni", "avx512bw"}, "avx512"),
        ({"sse4.2"}, "onnx-int8"),
        ({"neon", "dotprod"}, "onnx-int8"),
    ],
)
def test_the_engine_suits_the_processor(monkeypatch, features, engine):
    monkeypatch.setattr(engines, "processor_features", lambda: features)
    assert engines.choose_engine("CPUExecutionProvider") == engine
