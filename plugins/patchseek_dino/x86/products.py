"""Matrix products on values rounded to 8 or 16 bits, scaled so that no sum can overflow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from patchseek.bags import Array
from patchseek_dino.x86.tiles import (
    BLOCK_WORDS,
    HAS_VNNI,
    TILE_COLUMNS,
    TILE_ROWS,
    tile_8_bit,
    tile_16_bit,
)

# Sums may be reordered, so that they vectorise. No value here is ever NaN or infinite.
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

BLOCK = 4 * BLOCK_WORDS
RUN = BLOCK // 2
# Rounding adds at most sqrt(RUN) / 2 = 4 to a run's norm, and (127 + 4) * (246 + 4) < 2**15.
INPUT_NORM, WEIGHT_NORM = 127, 246
NORM_16_BIT = 32000
TINY = np.float32(1e-20)


class Packed(NamedTuple):
    """The right side of a product, in panels of TILE_COLUMNS columns.

    panels: (panels, words, TILE_COLUMNS) int32. starts: (panels, blocks, TILE_COLUMNS) int32,
    what each sum begins at; empty for 16-bit operands. scales, bias: (columns,) float32.
    """

    panels: Array
    starts: Array
    scales: Array
    bias: Array


def pack_8_bit(matrix: Array, bias: Array) -> Packed:
    """`matrix` has a multiple of BLOCK rows and of TILE_COLUMNS columns."""
    columns = matrix.shape[1]
    runs = np.ascontiguousarray(matrix.T).reshape(columns, -1, 2, 2, BLOCK_WORDS)
    # The processor clips the sum of a pair of products, so a pair of weights stays within 128.
    peak = np.maximum(np.abs(runs).max(axis=3), np.abs(runs.sum(axis=3))).max(axis=(1, 2, 3))
    norm = np.sqrt((runs**2).sum(axis=(3, 4))).max(axis=(1, 2))
    scales = np.maximum(np.maximum(peak / 127, norm / WEIGHT_NORM), TINY)
    rounded = np.rint(runs / scales[:, None, None, None, None]).astype(np.int8)
    words = np.ascontiguousarray(np.moveaxis(rounded, 4, 2)).reshape(columns, -1).view(np.int32)
    # Inputs are stored plus 128. Starting below zero cancels that, since the sums wrap around.
    offsets = -128 * rounded.sum(axis=(3, 4))
    starts = offsets.sum(axis=2).astype(np.int32) if HAS_VNNI else offsets.astype(np.int16)
    starts = starts.reshape(columns, -1).view(np.int32)
    return Packed(_in_panels(words), _in_panels(starts), scales, bias)


@kernel
def pack_16_bit(columns: Array, bias: Array) -> Packed:
    """`columns` is the matrix transposed: a multiple of TILE_COLUMNS rows, of even length."""
    words, scales = _round_to_16_bits(columns)
    return Packed(_in_panels(words), np.empty((0, 0, 0), np.int32), scales.ravel(), bias)


@kernel
def multiply_8_bit(inputs: Array, right: Packed) -> Array:
    """inputs @ matrix + bias, for a multiple of TILE_ROWS rows."""
    words, scales = _round_to_8_bits(inputs)
    panels, starts, column_scales, bias = right
    out = _product_for(words, panels)
    for panel in range(len(panels)):
        for top in range(0, len(words), TILE_ROWS):
            tile_8_bit(words, scales, panels, starts, column_scales, bias, out, top, panel)
    return out


@kernel
def multiply_16_bit(inputs: Array, right: Packed) -> Array:
    """inputs @ matrix + bias, for a multiple of TILE_ROWS rows."""
    words, scales = _round_to_16_bits(inputs)
    panels, starts, column_scales, bias = right
    out = _product_for(words, panels)
    for panel in range(len(panels)):
        for top in range(0, len(words), TILE_ROWS):
            tile_16_bit(words, scales, panels, starts, column_scales, bias, out, top, panel)
    return out


@kernel
def aligned_copy(words: Array) -> Array:
    return words.copy()


@kernel
def _product_for(words: Array, panels: Array) -> Array:
    if len(words) % TILE_ROWS or words.shape[1] != panels.shape[1]:
        raise ValueError("the operands do not divide into tiles")
    return np.empty((len(words), len(panels) * TILE_COLUMNS), np.float32)


@kernel
def _round_to_8_bits(inputs: Array) -> tuple[Array, Array]:
    """A word takes one value from each quarter of a block, so its halves belong to two runs."""
    blocks = inputs.reshape(-1, BLOCK)
    words = np.empty((len(blocks), BLOCK_WORDS), np.int32)
    scales = np.empty(len(blocks), np.float32)
    for block in range(len(blocks)):
        first = second = TINY
        for i in range(RUN):
            first += blocks[block, i] * blocks[block, i]
            second += blocks[block, RUN + i] * blocks[block, RUN + i]
        scales[block] = np.sqrt(max(first, second)) / np.float32(INPUT_NORM)
    for block in range(len(blocks)):
        inverse = np.float32(1) / scales[block]
        for i in range(BLOCK_WORDS):
            word = np.int32(0)
            for quarter in range(4):
                value = blocks[block, quarter * BLOCK_WORDS + i] * inverse
                word |= np.int32(value + np.float32(128.5)) << 8 * quarter
            words[block, i] = word
    return words.reshape(len(inputs), -1), scales.reshape(len(inputs), -1)


@kernel
def _round_to_16_bits(inputs: Array) -> tuple[Array, Array]:
    rows, length = inputs.shape
    words = np.empty((rows, length // 2), np.int32)
    scales = np.empty((rows, 1), np.float32)
    for row in range(rows):
        squares = TINY
        for i in range(length):
            squares += inputs[row, i] * inputs[row, i]
        scales[row, 0] = np.sqrt(squares) / np.float32(NORM_16_BIT)
    shorts = words.view(np.int16)
    for row in range(rows):
        inverse = np.float32(1) / scales[row, 0]
        for i in range(length):
            shorts[row, i] = np.int32(np.rint(inputs[row, i] * inverse))
    return words, scales


@kernel
def _in_panels(words: Array) -> Array:
    panels = np.empty((len(words) // TILE_COLUMNS, words.shape[1], TILE_COLUMNS), np.int32)
    for panel in range(len(panels)):
        for depth in range(words.shape[1]):
            for column in range(TILE_COLUMNS):
                panels[panel, depth, column] = words[panel * TILE_COLUMNS + column, depth]
    return panels
