"""From the scores of regions to where an image matches."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from patchseek.bags import Array, BagSet

# A region is part of the match once its score is this far from its image's worst to its best.
MATCH_SHARE = 0.45
_TOUCHING = np.ones((3, 3), bool)


def match_levels(scores: Array, labels: Array | None) -> Array:
    """From 0 to 1 for the regions of one bag, and from 0.5 up for those that match."""
    visible = scores if labels is None else scores[labels[labels >= 0]]
    best, worst = visible.max(initial=scores.min()), visible.min(initial=scores.max())
    shares = 1 - (best - scores) / max(best - worst, 1e-12)
    return np.interp(shares, [0, MATCH_SHARE, 1], [0, 0.5, 1])


def match_boxes(bags: BagSet, scores: Array) -> Array:
    """Around the strongest connected piece of each match, or else the best region's own box."""
    boxes = bags.boxes[bags.winners(scores)]
    for row in np.flatnonzero(bags.label_widths).tolist():
        labels = bags.labels_of(row)
        levels = match_levels(scores[bags.offsets[row] : bags.offsets[row + 1]], labels)
        heat = np.append(levels, 0)[labels]
        pieces, count = ndimage.label(heat >= 0.5, _TOUCHING)
        if count:
            strengths = np.bincount(pieces.ravel(), heat.ravel() ** 8)[1:]
            rows, columns = ndimage.find_objects(pieces)[strengths.argmax()]
            height, width = heat.shape
            corners = columns.start, rows.start, columns.stop, rows.stop
            boxes[row] = np.divide(corners, (width, height, width, height))
    return boxes
