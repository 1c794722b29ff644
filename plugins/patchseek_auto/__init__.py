"""The default learner, which weighs whole images, their neighbours and their regions."""

from __future__ import annotations

from collections.abc import Callable

from patchseek.hooks import hookimpl
from patchseek.learner import Learner
from patchseek_auto.learner import Auto


@hookimpl
def register_learners(register: Callable[[type[Learner]], None]) -> None:
    register(Auto)
