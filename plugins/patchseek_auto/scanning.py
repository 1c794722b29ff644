"""The one pass over every code of an index."""

from __future__ import annotations

import numpy as np
from numba import njit, types

from patchseek.bags import Array
from patchseek_auto.space import CODE_SCALE

_LARGEST_WEIGHT = 2**15 - 1


def best_products(codes: Array, offsets: Array, direction: Array) -> Array:
    """For each run of codes, the highest dot product of a decoded one with `direction`."""
    step = max(float(np.abs(direction).max()), 1e-20) / _LARGEST_WEIGHT
    weights = np.rint(direction / step).astype(np.int16)
    return _best_products(codes, offsets, weights) * np.float32(step / CODE_SCALE)


def _read_only(kind: types.Type, dimensions: int) -> types.Array:
    return types.Array(kind, dimensions, "C", readonly=True)


@njit(
    [(_read_only(types.int8, 2), _read_only(types.int64, 1), _read_only(types.int16, 1))],
    cache=True,
    nogil=True,
    locals={"total": types.int32, "best": types.int32},
)
def _best_products(codes: Array, offsets: Array, weights: Array) -> Array:
    """Sums stay in 32 bits, which holds 512 of these products and lets the loop vectorise."""
    out = np.empty(len(offsets) - 1, np.float32)
    for run in range(len(out)):
        best = -(2**31)
        for row in range(np.uint64(offsets[run]), np.uint64(offsets[run + 1])):
            total = 0
            for i in range(len(weights)):
                total += codes[row, i] * weights[i]
            best = max(best, total)
        out[run] = best
    return out
