"""From a map of region labels to a bag."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array, Bag, boxes_of_labels

STORED_SIDE = 48


def region_means(labels: Array, values: Array) -> Array:
    """(regions, channels) from (height, width, channels). Labels run from 0 without gaps."""
    flat = labels.ravel()
    sums = [np.bincount(flat, channel) for channel in values.reshape(len(flat), -1).T]
    return np.stack(sums, axis=1) / np.bincount(flat)[:, None]


def bag_of_labels(instances: Array, labels: Array, whole: Array | None = None) -> Bag:
    """Boxes come from the map as it is; the map itself is stored smaller."""
    step = -(-max(labels.shape) // STORED_SIDE)
    rows, columns = (_centres(side, -(-side // step)) for side in labels.shape)
    small = labels[rows[:, None], columns]
    # A region that falls between the samples still needs an outline.
    for lost in np.flatnonzero(
        np.bincount(small.ravel() + 1, minlength=len(instances) + 1)[1:] == 0
    ):
        pixels = np.argwhere(labels == lost)
        row, column = pixels[len(pixels) // 2] * small.shape // labels.shape
        small[row, column] = lost
    return Bag(instances.astype(np.float32), boxes_of_labels(labels, len(instances)), small, whole)


def _centres(side: int, count: int) -> Array:
    return ((np.arange(count) + 0.5) * side / count).astype(np.intp)
