"""From a map of region labels to a bag."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array, Bag, boxes_of_labels

STORED_SIDE = 48


def region_means(labels: Array, values: Array) -> Array:
    """(regions, channels) from (height, width, channels). Pixels labelled -1 count for none."""
    flat = labels.ravel().astype(np.intp) + 1
    sums = [np.bincount(flat, channel)[1:] for channel in values.reshape(len(flat), -1).T]
    return np.stack(sums, axis=1) / np.bincount(flat)[1:, None]


def figure_of(labels: Array) -> Array:
    """A mask of the regions that have a smaller share of the image's border than of its area."""
    labels = labels.astype(np.intp) + 1
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    area_shares = np.bincount(labels.ravel()) / labels.size
    is_figure = np.bincount(border, minlength=len(area_shares)) / len(border) < area_shares
    return is_figure[labels] & (labels > 0)


def bag_of_labels(instances: Array, labels: Array, whole: Array | None = None) -> Bag:
    """Boxes come from the map as it is; the map itself is stored smaller."""
    step = -(-max(labels.shape) // STORED_SIDE)
    rows, columns = (_centres(side, -(-side // step)) for side in labels.shape)
    small = labels[rows[:, None], columns]
    # A region that falls between the samples still needs an outline.
    for lost in np.setdiff1d(np.arange(len(instances)), small):
        pixels = np.argwhere(labels == lost)
        row, column = pixels[len(pixels) // 2] * small.shape // labels.shape
        small[row, column] = lost
    return Bag(instances.astype(np.float32), boxes_of_labels(labels, len(instances)), small, whole)


def _centres(side: int, count: int) -> Array:
    return ((np.arange(count) + 0.5) * side / count).astype(np.intp)
