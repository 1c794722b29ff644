"""Checks for learners. Each docstring is shown on failure, so it says what to change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from patchseek.bags import Array, Bag, BagSet
from patchseek.conformance.arrays import copied
from patchseek.contract import check_boxes, check_first_scores, check_prepared, numbers
from patchseek.errors import PluginError
from patchseek.index import Index, Metric, Prepared
from patchseek.learner import DrawnBox, Example, Learner, Model

ROWS, DIMENSIONS = 40, 8


def planted(count: int = ROWS, seed: int = 0) -> list[Bag]:
    """Bags of one to four upright strips. Even rows are of one kind, and odd rows of another."""
    rng = np.random.default_rng(seed)
    bags = []
    for row in range(count):
        regions = int(rng.integers(1, 5))
        instances = rng.normal(0, 0.3, (regions, DIMENSIONS)) + 2 * np.eye(DIMENSIONS)[row % 2]
        bags.append(Bag(instances.astype(np.float32), labels=np.tile(np.arange(regions), (3, 1))))
    return bags


def _marked(index: Index, count: int = 8) -> list[Example]:
    return [Example(index[row], row % 2 == 0, row) for row in range(min(count, len(index)))]


def _scores(
    learner: Learner,
    index: Index,
    examples: Sequence[Example] | None = None,
    previous: Prepared | None = None,
    allowed: Array | None = None,
    writable: bool = True,
) -> Array:
    """Everything that a worker asks of a learner for one page."""
    prepared = check_prepared(learner.prepare(*copied([index, previous], writable)))
    index = copied(replace(index, prepared=prepared), writable)
    # Another process than the one that prepared does the ranking.
    ranker = type(learner)(learner.options.model_dump(mode="json"))
    model = ranker.fit(index, copied(list(examples or _marked(index)), writable))
    if not isinstance(model, Model):
        raise PluginError(f"fit must return a patchseek.Model, not {type(model).__name__}")
    allowed = copied(np.ones(len(index), bool) if allowed is None else allowed, writable)
    scores = numbers(model.score(allowed), "the scores", (len(index),))
    first = model.score_first(3, allowed)
    check_first_scores(first, 3, allowed)
    head = np.flatnonzero(allowed)[np.argsort(-first[allowed].astype(float))[:3]]
    if not np.allclose(first[head], np.sort(scores[allowed])[::-1][:3], atol=1e-4):
        raise PluginError("score_first and score must agree on the best rows")
    page = index.take(np.argsort(-scores.astype(float))[:3])
    numbers(model.region_scores(page), "region_scores", (len(page.instances),))
    check_boxes(model.boxes(page), len(page))
    heat = numbers(model.heat(index[0]), "the heat map", (None, None))
    if heat.min() < -1e-4 or heat.max() > 1 + 1e-4:
        raise PluginError("the heat map must lie between 0 and 1")
    return scores


def shapes(learner: Learner) -> None:
    """Give a finite score for each row and each region, and boxes in fractions of the image,
    for either metric, float16 instances and a whole vector of another length."""
    _scores(learner, Index.of(planted()))
    halved = [
        Bag(bag.instances.astype(np.float16), whole=bag.instances[0, :5]) for bag in planted()
    ]
    _scores(learner, Index([BagSet.of(halved[:25]), BagSet.of(halved[25:])], "cosine"))


def learns(learner: Learner) -> None:
    """A higher score must mean a better match: negate distances."""
    metrics: tuple[Metric, ...] = ("euclidean", "cosine")
    for metric in metrics:
        scores = _scores(learner, Index.of(planted(), metric))[8:]
        if np.mean(scores[::2, None] > scores[1::2]) < 0.75:
            raise PluginError("bags like the positives do not outrank bags like the negatives")


def repeatable(learner: Learner) -> None:
    """Any worker may answer any page: seed random numbers inside each call."""
    first, again = (_scores(learner, Index.of(planted())) for _ in range(2))
    if not np.array_equal(first, again):
        raise PluginError("the same examples gave different scores")


def one_positive(learner: Learner) -> None:
    """A search starts with one positive example and no negative: do not average an empty list."""
    index = Index.of(planted())
    _scores(learner, index, _marked(index, 1))


def outside_examples(learner: Learner) -> None:
    """An upload has no row, and a mark may have drawn boxes: learn from `example.meant()`."""
    yes, no, part, other_part = BagSet.of(planted(4, seed=1))
    box = (0.1, 0.1, 0.6, 0.7)
    index = Index.of(planted())
    _scores(learner, index, [Example(yes, True), Example(no, False)])
    boxed = Example(index[0], True, 0, (DrawnBox(box, part),))
    _scores(learner, index, [boxed, Example(index[1], False, 1, (DrawnBox(box, other_part),))])


def tiny_indexes(learner: Learner) -> None:
    """An index may hold one or two images: ask for no more neighbours or components than rows."""
    for count in (1, 2):
        _scores(learner, Index.of(planted(count)))


def plain_bags(learner: Learner) -> None:
    """Plain pictures give equal vectors, or zeros: guard divisions by a spread or a length."""
    _scores(learner, Index.of([Bag(np.ones((2, DIMENSIONS), np.float32))] * 6))
    _scores(learner, Index.of([Bag(np.zeros((1, DIMENSIONS), np.float32))] * 6, "cosine"))


def read_only_input(learner: Learner) -> None:
    """The index, what was prepared, the examples and the mask are read-only: work on `.copy()`."""
    _scores(learner, Index.of(planted()), writable=False)


def filtered(learner: Learner) -> None:
    """Score every row, also those that `allowed` leaves out, even if it leaves out all."""
    for allowed in (np.arange(ROWS) % 3 == 0, np.zeros(ROWS, bool)):
        _scores(learner, Index.of(planted()), allowed=allowed)


def growing_index(learner: Learner) -> None:
    """`previous` covers only the first rows, and is read-only: extend a copy, or ignore it."""
    old, new = BagSet.of(planted()[:30]), BagSet.of(planted()[30:])
    previous = copied(check_prepared(learner.prepare(Index([old]))), writable=False)
    _scores(learner, Index([old, new]), previous=previous or None, writable=False)


CHECKS = (
    shapes,
    learns,
    repeatable,
    one_positive,
    outside_examples,
    tiny_indexes,
    plain_bags,
    read_only_input,
    filtered,
    growing_index,
)
