"""DINOv2-small's shape, and its weights rearranged for inference.

Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", TMLR 2024.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from patchseek.bags import Array

PATCH = 14
PATCH_VALUES = PATCH * PATCH * 3
WIDTH = 384
HEADS = 6
HEAD_WIDTH = WIDTH // HEADS
LAYERS = 12
EPSILON = 1e-6
# On a plain background the first layer's signal is a faint difference between large values.
# Eight bits lose it, so that layer is never rounded so far.
PRECISE_LAYERS = 1
# What enters this layer still tells of texture, which the last layer gives up for meaning.
TEXTURE_LAYER = 9

PIXEL_MEAN = np.float32(255) * np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_DEVIATION = np.float32(255) * np.array([0.229, 0.224, 0.225], np.float32)


class Linear(NamedTuple):
    """x @ matrix + bias."""

    matrix: Array
    bias: Array


class Layer(NamedTuple):
    """A transformer layer. Each gain multiplies the standardised tokens that enter a branch."""

    attention_gain: Array
    query_key_value: Linear
    attention_output: Linear
    mlp_gain: Array
    expand: Linear
    contract: Linear


class Network(NamedTuple):
    """`embedding` takes a patch's bytes as they lie in the image: rows, columns, channels."""

    embedding: Linear
    class_token: Array
    positions: Array
    layers: list[Layer]
    final_gain: Array
    final_bias: Array


def fold(weights: dict[str, Array]) -> Network:
    """The same function as the published weights compute, in fewer steps that round better."""
    kernel = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
    kernel = kernel / PIXEL_DEVIATION[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"]
    bias = bias - (PIXEL_MEAN @ kernel).sum(axis=(0, 1))
    positions = weights["embeddings.position_embeddings"][0]
    side = math.isqrt(len(positions) - 1)
    return Network(
        embedding=Linear(kernel.reshape(PATCH_VALUES, WIDTH), bias),
        class_token=weights["embeddings.cls_token"][0] + positions[:1],
        positions=positions[1:].reshape(side, side, WIDTH),
        layers=[_fold_layer(weights, f"encoder.layer.{number}") for number in range(LAYERS)],
        final_gain=weights["layernorm.weight"],
        final_bias=weights["layernorm.bias"],
    )


def _fold_layer(weights: dict[str, Array], prefix: str) -> Layer:
    def linear(*names: str) -> Linear:
        return Linear(
            np.hstack([weights[f"{prefix}.{name}.weight"].T for name in names]),
            np.hstack([weights[f"{prefix}.{name}.bias"] for name in names]),
        )

    def after_norm(step: Linear, norm: str) -> Linear:
        gain, shift = weights[f"{prefix}.{norm}.weight"], weights[f"{prefix}.{norm}.bias"]
        return Linear(step.matrix * gain[:, None], step.bias + shift @ step.matrix)

    parts = (f"attention.attention.{part}" for part in ("query", "key", "value"))
    attention_gain, query_key_value = _smooth(after_norm(linear(*parts), "norm1"))
    value_gain, attention_output = _smooth(
        _scaled(linear("attention.output.dense"), weights[f"{prefix}.layer_scale1.lambda1"])
    )
    query_gain = np.full(WIDTH, HEAD_WIDTH**-0.5, np.float32)
    key_gain = np.ones(WIDTH, np.float32)
    query_key_value = _scaled(query_key_value, np.hstack([query_gain, key_gain, value_gain]))
    mlp_gain, expand = _smooth(after_norm(linear("mlp.fc1"), "norm2"))
    contract = _scaled(linear("mlp.fc2"), weights[f"{prefix}.layer_scale2.lambda1"])
    return Layer(attention_gain, query_key_value, attention_output, mlp_gain, expand, contract)


def _scaled(step: Linear, gain: Array) -> Linear:
    return Linear(step.matrix * gain, step.bias * gain)


def _smooth(step: Linear) -> tuple[Array, Linear]:
    """Split each input channel's strength evenly between a gain and the matrix.

    The largest activations sit in channels that the matrix all but ignores. Turning those down
    leaves more of the eight bits for the rest. After Xiao et al., "SmoothQuant", ICML 2023,
    but from the weights alone.
    """
    strength = np.linalg.norm(step.matrix, axis=1)
    gain = np.sqrt(strength / strength.mean() + 0.01)
    return gain, Linear(step.matrix / gain[:, None], step.bias)


def resize_positions(positions: Array, rows: int, columns: int) -> Array:
    """(rows * columns, WIDTH) position embeddings, by PyTorch's bicubic rule."""
    side = len(positions)
    by_row = (_cubic_weights(side, rows) @ positions.reshape(side, -1)).reshape(rows, side, WIDTH)
    return (_cubic_weights(side, columns) @ by_row).reshape(-1, WIDTH)


def _cubic_weights(source: int, target: int) -> Array:
    """Keys' kernel with a = -0.75, between pixel centres, with the edge repeated."""
    centres = (np.arange(target)[:, None] + 0.5) * source / target - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    gap = np.abs(taps - centres)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4)
    matrix = np.zeros((target, source), np.float32)
    cells = np.arange(target)[:, None], taps.clip(0, source - 1)
    np.add.at(matrix, cells, np.where(gap <= 1, near, far))
    return matrix
