"""Distances between vectors and between bags, and a model that needs nothing more."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from patchseek.bags import Array, Bag, BagSet
from patchseek.index import Index, Metric
from patchseek.learner import Example, Model

MOST_REFERENCE_REGIONS = 256


def comparable(vectors: Array, metric: Metric) -> Array:
    """As float32, and such that Euclidean distance ranks them as `metric` does."""
    vectors = np.asarray(vectors, np.float32)
    if metric == "euclidean":
        return vectors
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def squared_distances(points: Array, others: Array) -> Array:
    """(points, others). Centred on `others`, so that a common offset costs no precision."""
    centre = others.mean(axis=0)
    points, others = points - centre, others - centre
    distances = points @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def average_hausdorff(bag: Array, instances: Array, offsets: Array) -> Array:
    """From one bag to many: the mean, over both bags' instances, of the nearest in the other."""
    squared = squared_distances(instances, bag)
    outward = np.sqrt(np.minimum.reduceat(squared, offsets[:-1])).sum(axis=1)
    inward = np.add.reduceat(np.sqrt(squared.min(axis=1)), offsets[:-1])
    return (outward + inward) / (len(bag) + np.diff(offsets))


def evenly(count: int, most: int) -> Array:
    """Up to `most` positions spread over `count`."""
    taken = min(count, most)
    return np.arange(taken) * count // max(taken, 1)


def bags_meant(examples: Sequence[Example], positive: bool) -> list[Bag]:
    return [bag for one in examples if one.positive == positive for bag in one.meant()]


class LikenessModel(Model):
    """A region matches as well as it is near a region of a positive example.

    An image scores by its average Hausdorff distance to all those regions as one bag. Learners
    that rank whole images override `score` and keep the rest.
    """

    def __init__(self, index: Index, examples: Sequence[Example]) -> None:
        super().__init__(index)
        regions = np.concatenate([bag.instances for bag in bags_meant(examples, True)])
        kept = evenly(len(regions), MOST_REFERENCE_REGIONS)
        self.reference = comparable(regions[kept], index.metric)

    def region_scores(self, bags: BagSet) -> Array:
        instances = comparable(bags.instances, self.index.metric)
        return -squared_distances(instances, self.reference).min(axis=1)

    def score(self, allowed: Array | None = None) -> Array:
        metric = self.index.metric
        return -np.concatenate(
            [
                average_hausdorff(self.reference, comparable(bags.instances, metric), bags.offsets)
                for bags in self.index.chunks(size=512)
            ]
        )
