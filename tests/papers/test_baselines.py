import numpy as np
import pytest
from sklearn.svm import LinearSVC

from patchseek import Bag, Example, Index

VECTORS = np.random.default_rng(0).normal(size=(40, 6))
UNITS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
YES, NO = (UNITS @ UNITS[:3].T).max(axis=1), (UNITS @ UNITS[3:8].T).max(axis=1)
MACHINE = LinearSVC(class_weight="balanced", dual=False).fit(UNITS[:8], np.arange(8) < 3)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("nearest-neighbour", {}, YES),
        ("nearest-neighbour", {"feedback": False}, UNITS @ UNITS[0]),
        ("average-vector", {}, UNITS @ (2 * UNITS[:3].mean(axis=0) - UNITS[3:8].mean(axis=0))),
        ("best-score", {}, np.where(YES > NO, 2 + YES, -2 - NO)),
        ("linear-svm", {}, MACHINE.decision_function(UNITS)),
    ],
)
def test_each_rule_ranks_by_its_formula(registry, name, options, expected):
    bags = [Bag(np.ones((2, 4)), whole=vector) for vector in VECTORS]
    examples = [Example(bags[row], row < 3, row) for row in range(8)]
    scores = registry.learner(name, options).fit(Index.of(bags, "cosine"), examples).score()
    assert np.argsort(scores[8:]).tolist() == np.argsort(expected[8:]).tolist()
