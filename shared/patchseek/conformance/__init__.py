"""The checks behind `patchseek plugin check`, and the same as pytest cases."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patchseek.conformance import generators, learners
from patchseek.errors import PatchseekError, PluginError
from patchseek.plugin import Plugin


@dataclass(frozen=True)
class Check:
    """Call it with a plugin. It raises PluginError, with a message that says what to change."""

    function: Callable[[Any], None]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def rule(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    def __call__(self, plugin: Plugin) -> None:
        try:
            self.function(plugin)
        except (Exception, SystemExit) as error:
            message = f"{plugin} fails {self.name}: {_cause(error)}\n{self.rule}"
            raise PluginError(message) from error


def declaration(plugin: Plugin) -> None:
    """Workers rebuild a plugin from its options as JSON, and must reach the same fingerprint:
    keep options to JSON's types, and let `model_fingerprint` depend on content alone."""
    if type(plugin)(plugin.options.model_dump(mode="json")).fingerprint() != plugin.fingerprint():
        raise PluginError("a second instance has another fingerprint")


def checks_for(plugin: Plugin) -> list[Check]:
    functions = generators.CHECKS if plugin.kind == "generator" else learners.CHECKS
    return [Check(function) for function in (declaration, *functions)]


def parametrize_with_checks(*plugins: Plugin | type[Plugin]) -> Any:
    """Decorates `def test_name(plugin, check): check(plugin)` with one case for each check."""
    import pytest

    instances = [plugin() if isinstance(plugin, type) else plugin for plugin in plugins]
    cases = [
        pytest.param(plugin, check, id=f"{plugin.name}-{check.name}")
        for plugin in instances
        for check in checks_for(plugin)
    ]
    return pytest.mark.parametrize(("plugin", "check"), cases)


def _cause(error: BaseException) -> str:
    if isinstance(error, PatchseekError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    # The first file outside Patchseek is the plugin's; deeper ones may be any library's.
    ours = Path(__file__).parents[1]
    first = next((f for f in frames if not Path(f.filename).is_relative_to(ours)), frames[-1])
    frame = next(f for f in reversed(frames) if f.filename == first.filename)
    return f"{error!r} at {frame.filename}, line {frame.lineno}"
