"""From scores to a page."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array


def best_first(scores: Array, allowed: Array, count: int) -> Array:
    """The `count` best allowed rows. Ties go by row, so any two pages fit together."""
    rows = np.flatnonzero(allowed)
    values = scores[rows]
    if 0 < count < len(rows):
        worst_kept = np.partition(values, len(rows) - count)[len(rows) - count]
        kept = np.flatnonzero(values >= worst_kept)
        rows, values = rows[kept], values[kept]
    return rows[np.argsort(-values.astype(np.float64), kind="stable")[:count]]
