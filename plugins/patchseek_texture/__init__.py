"""The texture generator of Tabout, Chahir and Sbihi, and the segmenter they compare it with."""

from collections.abc import Callable

from patchseek import Generator, hookimpl
from patchseek_texture.generators import NormalisedCut, RandomWalk


@hookimpl
def register_generators(register: Callable[[type[Generator]], None]) -> None:
    register(RandomWalk)
    register(NormalisedCut)
