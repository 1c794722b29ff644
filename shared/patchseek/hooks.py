"""The two hooks that a module in the entry-point group `patchseek` may implement."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from patchseek.generator import Generator
    from patchseek.learner import Learner

hookspec = pluggy.HookspecMarker("patchseek")
hookimpl = pluggy.HookimplMarker("patchseek")


@hookspec
def register_generators(register: Callable[[type[Generator]], None]) -> None:
    """Call `register` with each Generator subclass."""


@hookspec
def register_learners(register: Callable[[type[Learner]], None]) -> None:
    """Call `register` with each Learner subclass."""
