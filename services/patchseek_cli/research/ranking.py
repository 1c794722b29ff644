"""A learner on an index, with its stages timed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from patchseek import Bag, Example, Index, Learner
from patchseek.bags import Array
from patchseek.contract import check_prepared, numbers
from patchseek.index import Metric
from patchseek_cli.research.results import Outcome

WARM_UP_ROWS = 16


class Ranker:
    def __init__(
        self, learner: Learner, bags: Sequence[Bag], metric: Metric, outcome: Outcome
    ) -> None:
        self.learner, self.outcome = learner, outcome
        # Timed once only, so imports and compilation must be over by then.
        learner.prepare(Index.of(bags[:WARM_UP_ROWS], metric))
        index = Index.of(bags, metric)
        with outcome.timing("Prepare"):
            self.index = replace(index, prepared=check_prepared(learner.prepare(index)))

    def scores(self, marks: Mapping[int, bool]) -> Array:
        examples = [Example(self.index[row], bool(yes), int(row)) for row, yes in marks.items()]
        with self.outcome.timing("Learn"):
            model = self.learner.fit(self.index, examples)
        with self.outcome.timing("Rank"):
            scores = model.score()
        return numbers(scores, f"the scores of {self.learner}", (len(self.index),)).astype(float)
