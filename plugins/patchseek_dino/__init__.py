"""The default generator: DINOv2 describes each picture as a whole and as regions."""

from __future__ import annotations

from collections.abc import Callable

from patchseek.generator import Generator
from patchseek.hooks import hookimpl
from patchseek_dino.generator import Dino


@hookimpl
def register_generators(register: Callable[[type[Generator]], None]) -> None:
    register(Dino)
