"""Where bags are compared: standardised instances, and a short sketch of each bag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from patchseek.bags import Array, BagSet
from patchseek.index import Metric
from patchseek.likeness import comparable, evenly, squared_distances

ANCHORS = 48
AXES = 48


@dataclass(frozen=True)
class Space:
    """Statistics of a collection, which stay as they are while it grows."""

    metric: Metric
    centre: Array
    scales: Array
    anchors: Array
    axes: Array

    @classmethod
    def of(cls, sample: BagSet, metric: Metric) -> Space:
        instances = comparable(sample.instances, metric)
        centre = instances.mean(axis=0, dtype=np.float64).astype(np.float32)
        scales = np.ones_like(centre)
        if metric == "euclidean":
            deviations = (instances - centre).std(axis=0)
            # A feature that hardly varies is rounding noise, and must not be magnified.
            np.divide(1, deviations, out=scales, where=deviations > 1e-6 * (1 + np.abs(centre)))
        instances = (instances - centre) * scales
        means = _means(instances, sample.offsets)
        axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][:AXES]
        return cls(metric, centre, scales, instances[evenly(len(instances), ANCHORS)], axes)

    def instances(self, bags: BagSet) -> Array:
        return (comparable(bags.instances, self.metric) - self.centre) * self.scales

    def sketches(self, bags: BagSet) -> Array:
        """A vector per bag, close for bags at a small Hausdorff distance.

        It holds the bag's mean, and how near the bag comes to each of some fixed anchors.
        """
        instances = self.instances(bags)
        reaches = np.minimum.reduceat(squared_distances(instances, self.anchors), bags.offsets[:-1])
        means = _means(instances, bags.offsets) @ self.axes.T
        return np.hstack([means, 3 * np.sqrt(reaches / len(self.anchors))], dtype=np.float32)


def _means(instances: Array, offsets: Array) -> Array:
    return np.add.reduceat(instances, offsets[:-1]) / np.diff(offsets)[:, None].astype(np.float32)
