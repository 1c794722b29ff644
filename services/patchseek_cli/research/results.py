"""What an experiment produces."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from patchseek.bags import Array

# A table's title, and a column in it.
Measure = tuple[str, str]


@dataclass(frozen=True)
class Trial:
    """One draw, query, image or fold. `curves` holds precision at `measures.RECALLS`, by title."""

    group: str
    name: str
    scores: dict[Measure, float]
    curves: dict[str, Array] = field(default_factory=dict)


@dataclass
class Outcome:
    """One method's trials. Every method of an experiment has the same ones, in the same order."""

    method: str
    settings: str = ""
    trials: list[Trial] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[stage].append(time.perf_counter() - began)

    def values(self, measure: Measure) -> Array:
        return np.array([trial.scores[measure] for trial in self.trials], float)


@dataclass(frozen=True)
class Experiment:
    """`headline` is the measure that the report breaks down by class."""

    name: str
    description: str
    outcomes: list[Outcome]
    headline: Measure | None = None
