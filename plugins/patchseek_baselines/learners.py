"""Four rules that turn the examples' whole vectors into a score for any other."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field

from patchseek import Example, Index, Learner, Model, PluginOptions
from patchseek.bags import Array
from patchseek.index import Metric
from patchseek.likeness import LikenessModel, bags_meant, comparable, squared_distances

Rule = Callable[[Array], Array]
CHUNK = 4096


class WholeImageModel(LikenessModel):
    def __init__(self, index: Index, examples: Sequence[Example], rule: Rule) -> None:
        super().__init__(index, examples)
        self.rule = rule

    def score(self, allowed: Array | None = None) -> Array:
        return np.concatenate(
            [
                self.rule(comparable(shard.whole[start : start + CHUNK], self.index.metric))
                for shard in self.index.shards
                for start in range(0, len(shard), CHUNK)
            ]
        )


class WholeImageLearner(Learner):
    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        positives, negatives = (
            comparable(np.array([bag.whole_vector() for bag in bags]), index.metric)
            for bags in (bags_meant(examples, True), bags_meant(examples, False))
        )
        return WholeImageModel(index, examples, self.rule(positives, negatives, index.metric))

    @abstractmethod
    def rule(self, positives: Array, negatives: Array, metric: Metric) -> Rule: ...


def nearest_to(targets: Array) -> Rule:
    return lambda vectors: -squared_distances(vectors, targets).min(axis=1)


class NearestNeighbourOptions(PluginOptions):
    feedback: bool = Field(
        default=True,
        description="Use every positive. Otherwise only the first: marks teach nothing.",
    )


class NearestNeighbour(WholeImageLearner):
    """Distance to the nearest positive example. Negatives are ignored."""

    name = "nearest-neighbour"
    Options = NearestNeighbourOptions
    options: NearestNeighbourOptions

    def rule(self, positives: Array, negatives: Array, metric: Metric) -> Rule:
        return nearest_to(positives if self.options.feedback else positives[:1])


class AverageVector(WholeImageLearner):
    """Distance to the positives' mean, moved away from the negatives' mean."""

    name = "average-vector"

    def rule(self, positives: Array, negatives: Array, metric: Metric) -> Rule:
        target = positives.mean(axis=0)
        if len(negatives):
            target = 2 * target - negatives.mean(axis=0)
        return nearest_to(comparable(target[None], metric))


class BestScore(WholeImageLearner):
    """Images nearest to a positive come first, closest first; then the rest, closest last."""

    name = "best-score"

    def rule(self, positives: Array, negatives: Array, metric: Metric) -> Rule:
        if not len(negatives):
            return nearest_to(positives)

        def scores(vectors: Array) -> Array:
            yes, no = (
                squared_distances(vectors, side).min(axis=1).astype(np.float64)
                for side in (positives, negatives)
            )
            return np.where(yes < no, 1 / (1 + yes), -1 / (1 + no))

        return scores


class LinearSvmOptions(PluginOptions):
    c: float = Field(default=1, ge=1e-4, le=1e4, description="The cost of a margin violation.")


class LinearSvm(WholeImageLearner):
    """A class-balanced linear SVM; until there is a negative, the positives' mean."""

    name = "linear-svm"
    Options = LinearSvmOptions
    options: LinearSvmOptions

    def rule(self, positives: Array, negatives: Array, metric: Metric) -> Rule:
        if not len(negatives):
            return AverageVector().rule(positives, negatives, metric)
        from sklearn.svm import LinearSVC

        vectors = np.concatenate([positives, negatives]).astype(np.float64)
        if metric == "euclidean":
            # As long as unit vectors on average, so that `c` means the same for any generator.
            vectors -= vectors.mean(axis=0)
            vectors /= np.sqrt(vectors.var(axis=0).sum()) or 1
        machine = LinearSVC(C=self.options.c, class_weight="balanced", dual=False)
        machine.fit(vectors, np.arange(len(vectors)) < len(positives))
        weights = machine.coef_[0].astype(np.float32)
        return lambda others: others @ weights
