"""Settles a ranking from the top down, so that a first page costs little however long it is."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from patchseek.bags import Array
from patchseek.ordering import best_first

# Each stage settles the ranks down to its depth, from at least twice as many candidates.
DEPTHS = (64, 512, 4096, 32768)
SCORED_AT_ONCE = 64


def settle(
    rough: Array, exact: Callable[[Array], Array], allowed: Array, count: int, shortlist: int
) -> Array:
    """Scores for at least the `count` best allowed rows. Those left open are -inf.

    `rough` picks each stage's candidates, and alone orders what no stage reaches.
    """
    scores, known = np.full(len(rough), -np.inf), np.full(len(rough), np.nan, np.float32)
    shown, settled, floor = int(np.count_nonzero(allowed)), 0, np.inf

    def place(rows: Array, values: Array) -> None:
        nonlocal settled, floor
        if len(rows):
            # A late candidate may beat an earlier stage, whose ranks have been shown already.
            scores[rows] = values - max(float(values.max()) - floor + 1e-6, 0)
            settled, floor = settled + len(rows), scores[rows].min()

    for depth in DEPTHS:
        if settled >= min(count, shown):
            break
        candidates = np.sort(best_first(rough, allowed, max(shortlist, 2 * depth)))
        fresh = candidates[np.isnan(known[candidates])]
        for start in range(0, len(fresh), SCORED_AT_ONCE):
            rows = fresh[start : start + SCORED_AT_ONCE]
            known[rows] = exact(rows)
        candidates = candidates[np.isinf(scores[candidates])]
        is_last = depth == DEPTHS[-1] or settled + len(candidates) == shown
        best = candidates
        if not is_last:
            best = best[best_first(known[best], np.ones(len(best), bool), depth - settled)]
        place(best, known[best].astype(np.float64))
    if settled < count:
        rest = np.flatnonzero(np.isinf(scores))
        place(rest, rough[rest].astype(np.float64))
    return scores
