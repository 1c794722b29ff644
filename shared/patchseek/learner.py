"""The contract of a learner, which ranks an index from marked examples."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from patchseek.bags import Array, Bag, BagSet, Box
from patchseek.index import Index, Prepared
from patchseek.plugin import Plugin

HEAT_SIZE = 64


@dataclass(frozen=True)
class DrawnBox:
    """A box that the user drew, and its content as `Generator.describe_box` described it."""

    box: Box
    bag: Bag


@dataclass(frozen=True)
class Example:
    """A marked image. `row` is None for one outside the index: an upload, or part of a concept.

    Boxes on a positive say what is meant. On a negative they reject those regions alone.
    """

    bag: Bag
    positive: bool
    row: int | None = None
    drawn: tuple[DrawnBox, ...] = ()

    @staticmethod
    def at(index: Index, row: int, positive: bool, drawn: tuple[DrawnBox, ...] = ()) -> Example:
        """A row of an index. Its bag is read on first use, as some learners need only the row."""
        example = object.__new__(_IndexedExample)
        vars(example).update(index=index, row=row, positive=positive, drawn=drawn)
        return example

    def meant(self) -> list[Bag]:
        """The bags that the label is about: the drawn boxes, or else the whole image."""
        return [drawn.bag for drawn in self.drawn] or [self.bag]


class _IndexedExample(Example):
    index: Index
    row: int

    @cached_property
    def bag(self) -> Bag:
        return self.index[self.row]


class Model(ABC):
    """What a learner made of one set of examples. Equal inputs must give equal outputs."""

    def __init__(self, index: Index) -> None:
        self.index = index

    @abstractmethod
    def region_scores(self, bags: BagSet) -> Array:
        """One score per instance, higher for a better match. The instances may be float16."""

    def score(self, allowed: Array | None = None) -> Array:
        """One finite score per row of the index; by default that of its best region.

        Rows where the mask `allowed` is false are not shown, so their scores may be rough.
        """
        return np.concatenate([bags.best(self.region_scores(bags)) for bags in self.index.chunks()])

    def score_first(self, count: int, allowed: Array) -> Array:
        """As `score`, but rows after the `count` best allowed ones may be left at -inf."""
        return self.score(allowed)

    def boxes(self, bags: BagSet) -> Array:
        """(bags, 4): where each bag matches; by default its best region's box."""
        return bags.boxes[bags.winners(self.region_scores(bags))]

    def heat(self, bag: Bag) -> Array:
        """A small map over the image, from 0 to 1. The match's outline is drawn at 0.5."""
        scores = self.region_scores(BagSet.of([bag])).astype(np.float64)
        spread = np.ptp(scores) or 1.0
        levels = np.where(scores == scores.max(), 1.0, 0.45 * (scores - scores.min()) / spread)
        return paint_regions(bag, levels)


def paint_regions(bag: Bag, levels: Array) -> Array:
    """A map of each region's level: by label where there is a label map, and else by box."""
    if bag.labels is not None:
        return np.append(levels, 0)[bag.labels].astype(np.float32)
    heat = np.zeros((HEAT_SIZE, HEAT_SIZE), np.float32)
    for level, box in zip(levels, bag.region_boxes() * HEAT_SIZE, strict=True):
        (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        heat[top:bottom, left:right] = np.maximum(heat[top:bottom, left:right], level)
    return heat


class Learner(Plugin, ABC):
    kind: ClassVar[str] = "learner"

    def prepare(self, index: Index, previous: Prepared | None = None) -> Prepared:
        """Numeric arrays that depend on the index alone, such as a graph or a projection.

        They are stored, and come back as `index.prepared`. `previous` is what this method gave
        for the first rows of the same index: extend it to save time, or ignore it.
        """
        return {}

    @abstractmethod
    def fit(self, index: Index, examples: Sequence[Example]) -> Model:
        """Learn from examples, of which at least one is positive. There may be no negative."""

    def prepared_index(self, index: Index) -> Index:
        """`index`, made ready for `fit` within one process."""
        return replace(index, prepared=self.prepare(index))
