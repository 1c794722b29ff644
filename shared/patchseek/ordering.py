"""From scores to a page."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array
from patchseek.likeness import comparable

SAMPLE_STEP = 61


def best_first(scores: Array, allowed: Array, count: int) -> Array:
    """The `count` best allowed rows. Ties go by row, so any two pages fit together."""
    # The best of a sample are no better than the best of all, which rules out most rows at once.
    sample = scores[::SAMPLE_STEP][allowed[::SAMPLE_STEP]]
    if 0 < count < len(sample):
        allowed = allowed & (scores >= np.partition(sample, -count)[-count])
    rows = np.flatnonzero(allowed)
    if 0 < count < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows].astype(np.float64), kind="stable")[:count]]


def varied_first(vectors: Array, count: int) -> Array:
    """All positions, starting with `count` that each stand for the most not yet stood for.

    This is greedy facility location. Taking the farthest each time would show only oddities.
    """
    centred = comparable(vectors - vectors.mean(0), "cosine")
    likeness = centred @ centred.T
    covered, left, chosen = np.zeros(len(vectors), np.float32), np.ones(len(vectors), bool), []
    for _ in range(min(count, len(vectors))):
        best = int(np.where(left, np.maximum(likeness, covered).sum(1), -1).argmax())
        covered, left[best] = np.maximum(covered, likeness[best]), False
        chosen.append(best)
    return np.concatenate([np.array(chosen, np.intp), np.flatnonzero(left)])
