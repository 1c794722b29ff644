"""Every engine against a plain forward pass over the published weights."""

from functools import cache

import numpy as np
import pytest
import skimage.data
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from patchseek_dino.encoder import Encoder
from patchseek_dino.engines import x86_engine
from patchseek_dino.network import resize_positions

VIEWS = {
    "photo": np.asarray(Image.fromarray(skimage.data.astronaut()).resize((154, 112))),
    "specimen on white": np.pad(
        np.asarray(Image.fromarray(skimage.data.coins()).convert("RGB").resize((40, 30))),
        [(62, 62), (50, 50), (0, 0)],
        constant_values=255,
    ),
    "one patch": skimage.data.astronaut()[100:114, 200:214],
}


def cubic_resize(grid, size):
    """Along the first axis, one output at a time."""

    def keys(x, a=-0.75):
        return (a + 2) * x**3 - (a + 3) * x**2 + 1 if x <= 1 else a * (x**3 - 5 * x**2 + 8 * x - 4)

    def at(centre):
        taps = range(int(np.floor(centre)) - 1, int(np.floor(centre)) + 3)
        return sum(keys(abs(t - centre)) * grid[min(max(t, 0), len(grid) - 1)] for t in taps)

    return np.stack([at((i + 0.5) * len(grid) / size - 0.5) for i in range(size)])


def plain_forward(weights, view):
    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[name + ".weight"] + weights[name + ".bias"]

    def linear(x, name):
        return x @ weights[name + ".weight"].reshape(-1, x.shape[1]).T + weights[name + ".bias"]

    rows, columns = view.shape[0] // 14, view.shape[1] // 14
    pixels = ((view / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
    patches = pixels.reshape(rows, 14, columns, 14, 3).transpose(0, 2, 4, 1, 3).reshape(-1, 588)
    positions = weights["embeddings.position_embeddings"][0]
    grid = cubic_resize(positions[1:].reshape(37, 37, 384), rows)
    grid = cubic_resize(grid.swapaxes(0, 1), columns).swapaxes(0, 1).reshape(-1, 384)
    x = linear(patches, "embeddings.patch_embeddings.projection") + grid
    x = np.vstack([weights["embeddings.cls_token"][0] + positions[0], x])
    for layer in (f"encoder.layer.{number}." for number in range(12)):
        q, k, v = (
            linear(norm(x, layer + "norm1"), layer + "attention.attention." + part)
            .reshape(-1, 6, 64)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = np.hstack(softmax(q @ k.swapaxes(1, 2) / 8, axis=-1) @ v)
        gain = weights[layer + "layer_scale1.lambda1"]
        x = x + gain * linear(mixed, layer + "attention.output.dense")
        hidden = linear(norm(x, layer + "norm2"), layer + "mlp.fc1")
        hidden = hidden * (1 + erf(hidden / 2**0.5)) / 2
        x = x + weights[layer + "layer_scale2.lambda1"] * linear(hidden, layer + "mlp.fc2")
    return norm(x, "layernorm")


@pytest.fixture(scope="module")
def expected(weights_file):
    weights = load_file(weights_file)
    return cache(lambda name: plain_forward(weights, VIEWS[name]))


@pytest.fixture(scope="module", params=["onnx-float32", "onnx-int8", x86_engine()])
def encoder(request, weights_file):
    if request.param is None:
        pytest.skip("this processor has no AVX2")
    return Encoder(engine=request.param)


@pytest.mark.parametrize("name", VIEWS)
def test_tokens_match_the_plain_forward_pass(encoder, expected, name):
    whole, patches = encoder.encode(VIEWS[name])
    assert patches.shape == (VIEWS[name].shape[0] // 14, VIEWS[name].shape[1] // 14, 384)
    assert whole.dtype == patches.dtype == np.float32
    tokens, truth = np.vstack([whole, *patches]), expected(name)
    errors = np.linalg.norm(tokens - truth, axis=1) / np.linalg.norm(truth, axis=1)
    # An error of 0.14 is a cosine of 0.99.
    assert max(errors[0], errors[1:].mean()) < (1e-3 if encoder.engine == "onnx-float32" else 0.14)


@pytest.mark.parametrize("shade", [0, 255])
def test_a_blank_view_is_finite_and_leaves_no_trace(encoder, shade):
    before = encoder.encode(VIEWS["one patch"])[0]
    assert np.isfinite(encoder.encode(np.full((42, 28, 3), shade, np.uint8))[1]).all()
    assert np.array_equal(encoder.encode(VIEWS["one patch"])[0], before)


def test_a_view_of_the_wrong_form_is_refused(encoder):
    for shape, dtype in [
        ((15, 14, 3), "u1"),
        ((0, 14, 3), "u1"),
        ((14, 14), "u1"),
        ((14, 14, 3), "f"),
    ]:
        with pytest.raises(ValueError, match="multiples of 14"):
            encoder.encode(np.zeros(shape, dtype))


@pytest.mark.parametrize("size", [1, 16, 37, 50])
def test_positions_are_resized_by_the_cubic_rule(size):
    grid = np.random.default_rng(0).normal(size=(37, 37, 384)).astype(np.float32)
    resized = resize_positions(grid, size, 37).reshape(size, 37, 384)
    assert np.allclose(resized, cubic_resize(grid, size), atol=1e-5)
