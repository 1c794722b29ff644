"""From a texture map, or from the picture itself, to regions."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array

CONSTANT = 1e-3
COLOUR_CLUSTERS = 4
LEAST_CUT_SIDE = 8


def two_sides(values: Array) -> Array:
    """1 above Otsu's threshold and 0 below. A constant map has one side."""
    from skimage.filters import threshold_otsu

    if np.ptp(values) < CONSTANT:
        return np.zeros(values.shape, np.int32)
    return (values > threshold_otsu(values)).astype(np.int32)


def colour_clusters(values: Array, lab: Array) -> Array:
    """k-means on the map and on (3, height, width) L*a*b* / 100, from bands of lightness."""
    from scipy.cluster.vq import kmeans, vq

    # The map counts as much as an average colour channel.
    weight = max(np.sqrt(lab.var(axis=(1, 2)).mean()), 0.01) / max(values.std(), 10 * CONSTANT)
    points = np.vstack([lab, values[None] * weight]).reshape(4, -1).T.round(3)
    sample = points[:: max(len(points) // 2000, 1)]
    bands = np.array_split(sample[sample[:, 0].argsort()], min(COLOUR_CLUSTERS, len(sample)))
    centres, _ = kmeans(sample, np.stack([band.mean(axis=0) for band in bands]))
    return vq(points, centres)[0].reshape(values.shape)


def normalised_cut(pixels: Array, superpixels: int) -> Array:
    """scikit-image's normalised cut, on superpixels in place of pixels."""
    from skimage.graph import cut_normalized, rag_mean_color
    from skimage.segmentation import slic

    whole = np.zeros(pixels.shape[:2], np.int32)
    if min(whole.shape) < LEAST_CUT_SIDE or np.ptp(pixels, axis=(0, 1)).max() == 0:
        return whole
    pieces = slic(pixels, n_segments=superpixels, compactness=30, start_label=0)
    if pieces.max() == 0:
        return whole
    return cut_normalized(pieces, rag_mean_color(pixels, pieces, mode="similarity"), rng=0)


def large_components(classes: Array, least_share: float) -> Array:
    """Connected areas of one class, with -1 for the small ones; the whole image if all are."""
    from skimage.measure import label

    components = label(classes, background=-1, connectivity=2)
    kept = np.bincount(components.ravel()) >= max(least_share * classes.size, 1)
    if not kept.any():
        return np.zeros(classes.shape, np.int32)
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)[components]
