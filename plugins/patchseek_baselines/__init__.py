"""Learners that see only each image's whole vector, to compare the others with."""

from collections.abc import Callable

from patchseek import Learner, hookimpl
from patchseek_baselines.learners import AverageVector, BestScore, LinearSvm, NearestNeighbour


@hookimpl
def register_learners(register: Callable[[type[Learner]], None]) -> None:
    for learner in (NearestNeighbour, AverageVector, BestScore, LinearSvm):
        register(learner)
