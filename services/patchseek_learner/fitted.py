"""A fitted model, its checked answers, and as much of its ranking as has been asked for."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array, Bag, BagSet
from patchseek.contract import check_boxes, check_first_scores, numbers
from patchseek.index import Index
from patchseek.learner import Model
from patchseek.ordering import best_first

# Whoever asks beyond this rank will ask for more, so all scored rows are then sorted once.
SHALLOW_RANKS = 2000


class Fitted:
    def __init__(self, index: Index, model: Model, allowed: Array) -> None:
        self.index, self.model, self.allowed = index, model, allowed
        self.total = int(np.count_nonzero(allowed))
        self._scores = np.full(len(index), -np.inf, np.float32)
        self._depth = 0
        self._order: Array | None = None

    def rows(self, offset: int, limit: int) -> Array:
        end = min(offset + limit, self.total)
        if offset >= end:
            return np.empty(0, np.intp)
        if end > self._depth:
            self._score_first(end)
        if end <= SHALLOW_RANKS:
            return best_first(self._scores, self.allowed, end)[offset:]
        if self._order is None:
            self._order = best_first(self._scores, self.allowed, self._depth)
        return self._order[offset:end]

    def scores(self, rows: Array) -> Array:
        while np.isinf(self._scores[rows]).any():
            self._score_first(self._depth + 1 if self._depth < self.total else len(self.index))
        return self._scores[rows]

    def boxes(self, bags: BagSet) -> Array:
        return check_boxes(self.model.boxes(bags), len(bags)).clip(0, 1)

    def heat(self, bag: Bag) -> Array:
        return numbers(self.model.heat(bag), "the heat map", (None, None)).clip(0, 1)

    def _score_first(self, count: int) -> None:
        scores = self.model.score_first(count, self.allowed)
        self._depth = check_first_scores(scores, count, self.allowed)
        self._scores, self._order = scores, None
