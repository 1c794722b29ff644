"""Groups a grid of patch tokens into regions."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform
from skimage.measure import label

from patchseek.bags import Array, boxes_of_labels
from patchseek.likeness import comparable

POSITION_WEIGHT = 0.3
# How strongly prominence follows likeness to the class token, and falls with a region's area.
LIKENESS_WEIGHT, AREA_POWER = 3.0, -0.25


def group_patches(patches: Array, count: int) -> Array:
    """A label map of up to `count` groups of like patches. A group may be in several pieces."""
    grid = patches.shape[:2]
    positions = np.indices(grid, np.float32).reshape(2, -1).T * (POSITION_WEIGHT / max(grid))
    points = np.hstack([comparable(patches, "cosine").reshape(len(positions), -1), positions])
    products = points @ points.T
    squares = products.diagonal()
    distances = squareform(squares + squares[:, None] - 2 * products, checks=False)
    return fcluster(ward(np.sqrt(distances.clip(0))), count, "maxclust").reshape(grid) - 1


def largest_pieces(labels: Array) -> Array:
    """Each group's box. One around all its pieces would point between two like objects."""
    pieces = label(labels, background=-1, connectivity=2)
    sizes = np.bincount(pieces.ravel())
    owners = np.full(len(sizes), -1)
    owners[pieces] = labels
    largest = np.where(owners == np.arange(labels.max() + 1)[:, None], sizes, 0).argmax(axis=1)
    return boxes_of_labels(pieces, len(sizes))[largest]


def pool_groups(patches: Array, labels: Array, summary: Array) -> Array:
    """Each group's mean token, with its prominence as its length.

    A prominent region is like the image as a whole. Small ones are favoured, because a
    background is large.
    """
    members = (labels.ravel() == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    means = comparable(members @ patches.reshape(labels.size, -1), "cosine")
    likeness = means @ comparable(summary, "cosine")
    prominence = np.exp(LIKENESS_WEIGHT * likeness) * members.sum(axis=1) ** AREA_POWER
    return means * (prominence / prominence.max())[:, None]
