"""The plugins under comparison, as the command line names them: NAME:OPTION=VALUE,OPTION=VALUE."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from patchseek import Generator, Learner, PatchseekError
from patchseek.registry import Registry


@dataclass(frozen=True)
class Method:
    """A generator, a learner, or both, under the name that the user typed."""

    name: str
    generator: Generator | None
    learner: Learner | None

    def settings(self) -> str:
        plugins = [plugin for plugin in (self.generator, self.learner) if plugin]
        return "; ".join(
            f"{plugin.name} version {plugin.version} {plugin.options.model_dump_json()}"
            for plugin in plugins
        )


def parse_plugin(text: str) -> tuple[str, dict[str, str]]:
    name, _, options = text.partition(":")
    pairs = [[part.strip() for part in pair.split("=", 1)] for pair in options.split(",") if pair]
    if any(len(pair) != 2 for pair in pairs):
        raise PatchseekError(f"write NAME:OPTION=VALUE,OPTION=VALUE, not {text!r}")
    return name.strip(), dict(pairs)


def split_method(text: str) -> tuple[str, str]:
    generator, _, learner = (part.strip() for part in text.partition("+"))
    if not (generator and learner):
        raise PatchseekError(f"write a method as GENERATOR+LEARNER, not {text!r}")
    return generator, learner


def methods_of(registry: Registry, pairs: Sequence[tuple[str, str]]) -> list[Method]:
    """From (generator, learner) as typed, where "" stands for none."""
    return [
        Method(
            " + ".join(filter(None, (generator, learner))),
            registry.generator(*parse_plugin(generator)) if generator else None,
            registry.learner(*parse_plugin(learner)) if learner else None,
        )
        for generator, learner in dict.fromkeys(pairs)
    ]
