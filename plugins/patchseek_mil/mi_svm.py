"""Andrews, Tsochantaridis and Hofmann's two SVMs, which guess instance labels and refit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from patchseek import BagSet, Example, Index, Learner, Model, PluginOptions
from patchseek.bags import Array, offsets_of
from patchseek.likeness import LikenessModel, comparable, evenly, squared_distances
from patchseek_mil.training import Training

# The kernel matrix is dense, so larger sets of marks are thinned.
MOST_INSTANCES = 2000
CHUNK = 4096

Decision = Callable[[Array], Array]


class MiSvmOptions(PluginOptions):
    form: Literal["instance", "bag"] = Field(
        default="bag",
        description="Label every region of a positive image (mi-SVM), or only its best (MI-SVM).",
    )
    kernel: Literal["rbf", "linear"] = Field(default="rbf", description="The SVM's kernel.")
    c: float = Field(default=1, ge=1e-3, le=1e3, description="The cost of a margin violation.")
    gamma: float = Field(
        default=2,
        ge=1e-3,
        le=1e3,
        description="The RBF kernel's sharpness, for instances that are 1 apart on average.",
    )
    iterations: int = Field(default=10, ge=1, le=50, description="The most rounds of relabelling.")


class DecisionModel(Model):
    def __init__(self, index: Index, decide: Decision) -> None:
        super().__init__(index)
        self.decide = decide

    def region_scores(self, bags: BagSet) -> Array:
        parts = np.split(bags.instances, range(CHUNK, len(bags.instances), CHUNK))
        return np.concatenate([self.decide(comparable(part, self.index.metric)) for part in parts])


class MiSvm(Learner):
    """An SVM on regions that works out which regions of the positive images count."""

    name = "mi-svm"
    Options = MiSvmOptions
    options: MiSvmOptions

    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        training = Training.of(examples, index.metric)
        if not training.has_negatives:
            return LikenessModel(index, examples)
        return DecisionModel(index, train(thinned(training), self.options))


def thinned(training: Training) -> Training:
    """At most about MOST_INSTANCES: whole positive bags, since any region may be the witness."""
    if len(training.instances) <= MOST_INSTANCES:
        return training
    split = training.offsets[training.positives]
    negatives = training.instances[split:]
    room = max(MOST_INSTANCES - len(negatives), MOST_INSTANCES // 2)
    bags = np.split(training.positive_instances, training.offsets[1 : training.positives])
    bags = [bags[i] for i in evenly(len(bags), max(len(bags) * room // split, 1))]
    bags = [bag[evenly(len(bag), room)] for bag in bags]
    room = max(MOST_INSTANCES - sum(map(len, bags)), MOST_INSTANCES // 2)
    parts = [*bags, negatives[evenly(len(negatives), room)]]
    return Training(np.concatenate(parts), offsets_of(list(map(len, parts))), len(bags))


def train(training: Training, options: MiSvmOptions) -> Decision:
    from sklearn.svm import SVC

    spread, centre = training.spread, training.instances.mean(axis=0)

    def kernel(points: Array, others: Array) -> Array:
        if options.kernel == "linear":
            return (points - centre) @ (others - centre).T / np.float32(spread)
        return np.exp(squared_distances(points, others) * np.float32(-options.gamma / spread))

    gram = kernel(training.instances, training.instances).astype(np.float64)
    in_positive_bag = np.arange(len(gram)) < len(training.positive_instances)
    positive = in_positive_bag
    for _ in range(options.iterations):
        used = np.flatnonzero(positive | ~in_positive_bag | (options.form == "instance"))
        machine = SVC(C=options.c, kernel="precomputed", class_weight="balanced")
        machine.fit(gram if len(used) == len(gram) else gram[np.ix_(used, used)], positive[used])
        support, weights, bias = (
            used[machine.support_],
            machine.dual_coef_[0],
            machine.intercept_[0],
        )
        values = weights @ gram[support] + bias
        relabelled = in_positive_bag & (values > 0) & (options.form == "instance")
        relabelled[training.least(-values)[: training.positives]] = True
        if np.array_equal(relabelled, positive):
            break
        positive = relabelled
    vectors, weights = training.instances[support], weights.astype(np.float32)
    return lambda instances: kernel(instances, vectors) @ weights + np.float32(bias)
