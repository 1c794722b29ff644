"""Smoothing and subsampling to a small grid of cells, as one matrix per axis."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from patchseek.bags import Array

CELLS = 8


@lru_cache(maxsize=1024)
def cell_weights(side: int, start: float = 0.0, stop: float = 1.0) -> Array:
    """(CELLS, side): a Gaussian of half a cell around each cell, within `start` to `stop`."""
    low = min(int(start * side), side - 1)
    high = max(round(stop * side), low + 1)
    cell = (high - low) / CELLS
    gaps = np.arange(high - low) + 0.5 - (np.arange(CELLS)[:, None] + 0.5) * cell
    bells = np.exp(-0.5 * (gaps / (cell / 2)) ** 2)
    weights = np.zeros((CELLS, side))
    weights[:, low:high] = bells / bells.sum(axis=1, keepdims=True)
    return weights


def colour_cells(pixels: Array) -> Array:
    """(CELLS, CELLS, 3), from 0 to 1."""
    height, width = pixels.shape[:2]
    bands = (cell_weights(height) @ pixels.reshape(height, -1)).reshape(CELLS, width, 3)
    return cell_weights(width) @ bands / 255
