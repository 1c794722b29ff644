"""The graph diffusion of Tabout, Chahir and Sbihi."""

from collections.abc import Callable

from patchseek import Learner, hookimpl
from patchseek_diffusion.learner import Diffusion


@hookimpl
def register_learners(register: Callable[[type[Learner]], None]) -> None:
    register(Diffusion)
