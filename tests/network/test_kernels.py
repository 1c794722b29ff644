"""Low-precision arithmetic against float64, above all where a sum could overflow."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import erf, softmax

from patchseek_dino.engines import x86_engine
from patchseek_dino.graph import round_to_8_bits
from patchseek_dino.x86.products import multiply_8_bit, multiply_16_bit, pack_8_bit, pack_16_bit
from patchseek_dino.x86.steps import apply_gelu, attend

needs_avx2 = pytest.mark.skipif(x86_engine() is None, reason="needs AVX2")

VALUES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "constant": lambda random, shape: np.ones(shape),
    "signs": lambda random, shape: random.choice([-1, 1], shape),
    "heavy tails": lambda random, shape: random.standard_cauchy(shape),
    "spikes": lambda random, shape: 1e6 * (random.random(shape) < 0.02),
    "zero": lambda random, shape: np.zeros(shape),
}


@needs_avx2
@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("seed", range(5))
def test_products_hold_even_when_inputs_line_up_with_weights(kind, seed):
    random = np.random.default_rng(seed)
    columns = VALUES[kind](random, (32, 384)).astype(np.float32)
    inputs = np.vstack([columns[:6], -columns[6:12], random.normal(size=(6, 384))], dtype="f4")
    bias = random.normal(size=32).astype(np.float32)
    exact = inputs.astype(float) @ columns.T + bias
    reach = np.outer(np.linalg.norm(inputs, axis=1), np.linalg.norm(columns, axis=1)) + 1e-3
    assert (abs(multiply_8_bit(inputs, pack_8_bit(columns.T, bias)) - exact) < 0.03 * reach).all()
    assert (abs(multiply_16_bit(inputs, pack_16_bit(columns, bias)) - exact) < 1e-3 * reach).all()


@needs_avx2
@pytest.mark.parametrize("shape", [(7, 128), (6, 256)])
def test_operands_that_do_not_fit_are_refused(shape):
    packed = pack_8_bit(np.ones((128, 32), np.float32), np.ones(32, np.float32))
    with pytest.raises(ValueError, match="tiles"):
        multiply_8_bit(np.ones(shape, np.float32), packed)


@needs_avx2
@pytest.mark.parametrize("count", [2, 16, 17, 54, 101])
@pytest.mark.parametrize("sharpness", [0.1, 3])
def test_attention_matches_softmax_and_ignores_padding(count, sharpness):
    rows = np.random.default_rng(count).normal(size=(count + -count % 6, 1152)).astype(np.float32)
    rows[:, :384] *= sharpness
    q, k, v = rows[:count].astype(float).reshape(count, 3, 6, 64).transpose(1, 2, 0, 3)
    exact = np.hstack(softmax(q @ k.swapaxes(1, 2), axis=-1) @ v)
    assert np.abs(attend(rows, count)[:count] - exact).max() < 0.02


@pytest.mark.skipif(x86_engine() != "avx512", reason="the other tests ran the AVX2 form")
def test_the_avx2_form_of_the_products_holds_too():
    older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-n0", __file__, "-k", "test_products_hold"]
    run = subprocess.run(command, env=os.environ | older, capture_output=True, text=True)
    assert "30 passed" in run.stdout, run.stdout


def test_gelu_matches_the_error_function():
    x = np.linspace(-60, 60, 24001, dtype=np.float32)[None]
    exact = x * (1 + erf(x / 2**0.5)) / 2
    apply_gelu(x)
    assert np.abs(x - exact).max() < 5e-4


@pytest.mark.parametrize("kind", VALUES)
def test_onnx_weights_cannot_saturate_a_pair_of_products(kind):
    matrix = VALUES[kind](np.random.default_rng(0), (384, 64)).astype(np.float32)
    rounded, scales = round_to_8_bits(matrix)
    assert np.abs(rounded[::2].astype(int) + rounded[1::2]).max() <= 128
    assert (np.abs(rounded * scales - matrix) <= 0.501 * scales).all()
