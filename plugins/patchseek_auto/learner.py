"""The `auto` learner."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from patchseek.bags import Array, BagSet
from patchseek.index import Index, Prepared
from patchseek.learner import Example, Learner, Model


def unit(vectors: Array, centre: Array) -> Array:
    centred = np.asarray(vectors, np.float32) - centre
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9)


def ridge(vectors: Array, targets: Array) -> Array:
    gram = vectors.T @ vectors + np.eye(vectors.shape[1], dtype=np.float32)
    return np.linalg.solve(gram, vectors.T @ targets.astype(np.float32))


class AutoModel(Model):
    def __init__(self, index: Index, examples: Sequence[Example]) -> None:
        super().__init__(index)
        bags = BagSet.of([bag for example in examples for bag in example.meant()])
        yes = np.array([example.positive for example in examples for _ in example.meant()])
        self.whole = ridge(unit(bags.whole, index.prepared["whole_centre"]), yes)
        regions = unit(bags.instances, index.prepared["region_centre"])
        self.region = ridge(regions, np.repeat(yes, np.diff(bags.offsets)))

    def region_scores(self, bags: BagSet) -> Array:
        return unit(bags.instances, self.index.prepared["region_centre"]) @ self.region

    def score(self, allowed: Array | None = None) -> Array:
        return 0.3 * super().score() + self.index.prepared["whole"] @ self.whole


class Auto(Learner):
    """Learns from the marks whether whole images or their regions matter."""

    name = "auto"
    version = "0"

    def prepare(self, index: Index, previous: Prepared | None = None) -> Prepared:
        whole = np.concatenate([shard.whole for shard in index.shards])
        return {
            "whole_centre": whole.mean(0),
            "whole": unit(whole, whole.mean(0)),
            "region_centre": next(index.chunks()).instances.mean(0),
        }

    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        return AutoModel(index, examples)
