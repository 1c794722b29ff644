"""The colour generators of Zhou, Zhang and Chen's ImaBag paper."""

from collections.abc import Callable

from patchseek import Generator, hookimpl
from patchseek_colour.imabag import ImaBag
from patchseek_colour.maron_ratan import MaronRatan
from patchseek_colour.yang import Yang


@hookimpl
def register_generators(register: Callable[[type[Generator]], None]) -> None:
    for generator in (ImaBag, MaronRatan, Yang):
        register(generator)
