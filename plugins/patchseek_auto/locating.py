"""From the scores of regions to where an image matches."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array, BagSet

# A region is part of the match once it has this share of the way from the worst to the best.
MATCH_SHARE = 0.6


def match_levels(bags: BagSet, scores: Array) -> Array:
    """From 0 to 1 within each bag, and above 0.5 for the regions that match."""
    counts = np.diff(bags.offsets)
    best, worst = np.repeat(bags.best(scores), counts), -np.repeat(bags.best(-scores), counts)
    shares = 1 - (best - scores) / np.maximum(best - worst, 1e-12)
    return np.interp(shares, [0, MATCH_SHARE, 1], [0, 0.5, 1])


def match_boxes(bags: BagSet, levels: Array) -> Array:
    """The box around each bag's best region and the matching regions that touch it."""
    starts, counts = bags.offsets[:-1], np.diff(bags.offsets)
    found = bags.boxes[bags.winners(levels)]
    for _ in range(STEPS):
        around = np.repeat(found, counts, axis=0)
        low, high = bags.boxes[:, :2], bags.boxes[:, 2:]
        touches = ((low <= around[:, 2:] + 1e-4) & (high >= around[:, :2] - 1e-4)).all(axis=1)
        parts = np.where((touches & (levels > 0.5))[:, None], bags.boxes, around)
        found = np.hstack(
            [np.minimum.reduceat(parts[:, :2], starts), np.maximum.reduceat(parts[:, 2:], starts)]
        )
    return found
STEPS=2
