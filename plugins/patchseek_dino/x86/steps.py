"""The steps of a transformer layer that lie between its linear maps."""

from __future__ import annotations

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from patchseek.bags import Array
from patchseek_dino.network import EPSILON, HEAD_WIDTH, WIDTH
from patchseek_dino.x86.products import kernel, multiply_16_bit, pack_16_bit
from patchseek_dino.x86.tiles import TILE_COLUMNS, TILE_ROWS

QUERIES_AT_ONCE = 8 * TILE_ROWS  # their scores stay in the processor's cache
GELU_REACH = 4.5  # beyond it, GELU is max(x, 0) to within 2e-5


def _fitted(function: np.ufunc | np.vectorize, degree: int, end: float) -> tuple[np.float32, ...]:
    """A polynomial close to `function` on [0, end], highest power first."""
    series = Chebyshev.interpolate(function, degree, domain=[0, end])
    return tuple(series.convert(kind=Polynomial).coef[::-1].astype(np.float32))


_POWER_OF_TWO = _fitted(np.exp2, 4, 1)
_GELU_DIP = _fitted(np.vectorize(lambda x: x * math.erfc(x / math.sqrt(2)) / 2), 9, GELU_REACH)


@kernel
def standardise(tokens: Array, gain: Array) -> Array:
    out = np.empty_like(tokens)
    for row in range(len(tokens)):
        mean = variance = np.float32(0)
        for i in range(WIDTH):
            mean += tokens[row, i]
        mean /= np.float32(WIDTH)
        for i in range(WIDTH):
            variance += (tokens[row, i] - mean) * (tokens[row, i] - mean)
        inverse = np.float32(1) / np.sqrt(variance / np.float32(WIDTH) + np.float32(EPSILON))
        for i in range(WIDTH):
            out[row, i] = (tokens[row, i] - mean) * inverse * gain[i]
    return out


@kernel
def apply_gelu(hidden: Array) -> None:
    values = hidden.reshape(-1)
    for i in range(len(values)):
        distance = min(abs(values[i]), np.float32(GELU_REACH))
        values[i] = max(values[i], np.float32(0)) - _polynomial(_GELU_DIP, distance)


@kernel
def attend(query_key_value: Array, count: int) -> Array:
    """Self-attention among the first `count` rows. The rest are padding that nothing attends to."""
    rows = len(query_key_value)
    padded = -(-count // TILE_COLUMNS) * TILE_COLUMNS
    out = np.empty((rows, WIDTH), np.float32)
    queries = np.empty((rows, HEAD_WIDTH), np.float32)
    keys = np.zeros((padded, HEAD_WIDTH), np.float32)
    values = np.zeros((HEAD_WIDTH, padded), np.float32)
    no_bias = np.zeros(HEAD_WIDTH, np.float32)
    mask = np.zeros(padded, np.float32)
    for row in range(count, padded):
        mask[row] = -1e9

    for head in range(WIDTH // HEAD_WIDTH):
        left = head * HEAD_WIDTH
        for row in range(rows):
            for i in range(HEAD_WIDTH):
                queries[row, i] = query_key_value[row, left + i]
        for row in range(count):
            for i in range(HEAD_WIDTH):
                keys[row, i] = query_key_value[row, WIDTH + left + i]
            for i in range(HEAD_WIDTH):
                values[i, row] = query_key_value[row, 2 * WIDTH + left + i]
        packed_keys, packed_values = pack_16_bit(keys, mask), pack_16_bit(values, no_bias)
        for top in range(0, rows, QUERIES_AT_ONCE):
            scores = multiply_16_bit(queries[top : top + QUERIES_AT_ONCE], packed_keys)
            totals = _exponentiate(scores)
            mixed = multiply_16_bit(scores, packed_values)
            for row in range(len(mixed)):
                for i in range(HEAD_WIDTH):
                    out[top + row, left + i] = mixed[row, i] / totals[row]
    return out


@kernel
def _exponentiate(scores: Array) -> Array:
    """Replace each row by exp(row - max(row)), and return the rows' sums."""
    totals = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        # Any shift near the maximum will do, and a maximum of integers vectorises.
        whole_peak = np.int32(scores[row, 0])
        for i in range(scores.shape[1]):
            whole_peak = max(whole_peak, np.int32(scores[row, i]))
        peak = np.float32(whole_peak)
        total = np.float32(0)
        for i in range(scores.shape[1]):
            power = max((scores[row, i] - peak) * np.float32(1 / math.log(2)), np.float32(-40))
            whole = np.floor(power)
            two_to_whole = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            value = two_to_whole * _polynomial(_POWER_OF_TWO, power - whole)
            scores[row, i] = value
            total += value
        totals[row] = total
    return totals


@kernel
def _polynomial(coefficients: tuple[np.float32, ...], x: np.float32) -> np.float32:
    value = np.float32(0)
    for coefficient in coefficients:
        value = value * x + coefficient
    return value
