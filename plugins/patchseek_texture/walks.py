"""A random walk on each pixel's window, and what its transition matrix says about texture.

Two pixels have the same weight in every window that holds both, so each weight is computed once,
in a table by offset between the two and by the position of the first.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numba import njit

from patchseek.bags import Array
from patchseek_texture.smoothing import mirrored

LEAST_BANDWIDTH = 1e-4
MEDIAN_WINDOWS = 10  # along each side
LEAST_EXPONENT = -60  # Subnormal numbers are slow.


def weight_table(
    features: Array, reach: int, spatial: float, bandwidth: float, squared: bool
) -> Array:
    """(offsets, height + 2 reach, width + 2 reach). A `bandwidth` of 0 means the median."""
    table = offset_distances(mirrored(features, 3 * reach), 2 * reach)
    steps = np.hypot(*(np.indices((4 * reach + 1,) * 2) - 2 * reach)).reshape(-1, 1, 1)
    if squared:
        table, steps = np.square(table, out=table), steps**2
    table *= np.float32(-1 / max(bandwidth or median_distance(table, reach), LEAST_BANDWIDTH))
    table -= (steps / spatial).astype(np.float32)
    return np.exp(np.maximum(table, LEAST_EXPONENT, out=table), out=table)


def median_distance(table: Array, reach: int) -> float:
    """The median non-zero distance within a window, over a grid of windows."""
    rows, columns = (
        np.linspace(0, side - 2 * reach - 1, MEDIAN_WINDOWS).astype(int) for side in table.shape[1:]
    )
    corners = (rows[:, None] * table.shape[2] + columns).ravel()
    pairs = _pair_places(table, reach)[np.triu_indices((2 * reach + 1) ** 2, 1)]
    distances = table.ravel()[pairs[:, None] + corners]
    distances = distances[distances > 1e-12]
    return float(np.median(distances)) if len(distances) else 1.0


def traces(table: Array, reach: int) -> Array:
    """trace(P) per pixel. Self-loops weigh 1, so it is the sum of the inverse degrees."""
    ys, xs, offsets = _window(reach)
    in_window = np.zeros((len(ys), len(table)), np.float32)
    np.put_along_axis(in_window, offsets, 1, axis=1)
    degrees = (in_window @ table.reshape(len(table), -1)).reshape(-1, *table.shape[1:])
    height, width = (side - 2 * reach for side in table.shape[1:])
    total = np.zeros((height, width), np.float32)
    for degree, y, x in zip(degrees, ys, xs, strict=True):
        total += 1 / degree[y : y + height, x : x + width]
    return total


def eigenvalue_sums(table: Array, reach: int, count: int) -> Array:
    """The sum of P's `count` largest eigenvalues per pixel, from its symmetric form."""
    height, width = (side - 2 * reach for side in table.shape[1:])
    places = _pair_places(table, reach) + np.arange(width)[:, None, None]
    sums = np.empty((height, width), np.float32)
    for y in range(height):
        weights = table.ravel()[places + y * table.shape[2]]
        scales = weights.sum(axis=2) ** -0.5
        eigenvalues = np.linalg.eigvalsh(weights * scales[:, :, None] * scales[:, None, :])
        sums[y] = eigenvalues[:, -count:].sum(axis=1)
    return sums


@njit(cache=True, nogil=True, fastmath={"contract"})
def offset_distances(features: Array, reach: int) -> Array:
    """From each pixel to each one within `reach`, given three planes padded by `reach`."""
    height, width = features.shape[1] - 2 * reach, features.shape[2] - 2 * reach
    side = 2 * reach + 1
    table = np.zeros((side * side, height, width), np.float32)
    for offset in range(side * side):
        for y in range(height):
            row = table[offset, y]
            for plane in range(3):
                here = features[plane, y + reach, reach:]
                there = features[plane, y + offset // side, offset % side :]
                for x in range(width):
                    row[x] += (here[x] - there[x]) * (here[x] - there[x])
            for x in range(width):
                row[x] = np.sqrt(row[x])
    return table


@lru_cache
def _window(reach: int) -> tuple[Array, Array, Array]:
    """The row and column of each pixel of a window, and the offset number of each pair."""
    ys, xs = np.indices((2 * reach + 1,) * 2).reshape(2, -1)
    down, across = ys - ys[:, None] + 2 * reach, xs - xs[:, None] + 2 * reach
    return ys, xs, down * (4 * reach + 1) + across


def _pair_places(table: Array, reach: int) -> Array:
    """Where the first window's matrix lies in the flattened table."""
    ys, xs, offsets = _window(reach)
    return np.ravel_multi_index((offsets, ys[:, None], xs[:, None]), table.shape)
