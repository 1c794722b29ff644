"""Smoothing as a matrix product per axis, which beats a filter on images this small."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from patchseek.bags import Array


def gaussian_taps(sigma: float, truncate: float) -> Array:
    reach = int(np.ceil(truncate * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-3)) ** 2)
    return (taps / taps.sum()).astype(np.float32)


def blur(planes: Array, sigma: float) -> Array:
    """A Gaussian over the last two axes, with mirrored borders."""
    height, width = planes.shape[-2:]
    return _gaussian(height, sigma) @ planes @ _gaussian(width, sigma).T


def window_means(planes: Array, reach: int) -> Array:
    """The mean over each pixel's square window, with mirrored borders."""
    taps = np.full(2 * reach + 1, 1 / (2 * reach + 1))
    return _matrix(planes.shape[-2], taps) @ planes @ _matrix(planes.shape[-1], taps).T


def mirrored(planes: Array, reach: int) -> Array:
    return np.pad(planes, ((0, 0), (reach, reach), (reach, reach)), mode="symmetric")


@lru_cache(maxsize=512)
def _gaussian(side: int, sigma: float) -> Array:
    return _matrix(side, gaussian_taps(sigma, truncate=3))


def _matrix(side: int, taps: Array) -> Array:
    sources = np.pad(np.arange(side), len(taps) // 2, mode="symmetric")
    rows = np.arange(side)[:, None]
    places = rows * side + sources[rows + np.arange(len(taps))]
    matrix = np.bincount(places.ravel(), np.tile(taps, side), side * side)
    return matrix.reshape(side, side).astype(np.float32)
