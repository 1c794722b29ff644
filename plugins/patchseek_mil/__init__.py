"""Classic multi-instance learners: a bag is positive if any of its instances is."""

from collections.abc import Callable

from patchseek import Learner, hookimpl
from patchseek_mil.diverse_density import DiverseDensity, EmDd
from patchseek_mil.mi_svm import MiSvm


@hookimpl
def register_learners(register: Callable[[type[Learner]], None]) -> None:
    for learner in (DiverseDensity, EmDd, MiSvm):
        register(learner)
