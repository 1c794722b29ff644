"""Finds the installed plugins. One that is broken spoils only itself."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import pluggy

from patchseek import hooks
from patchseek.errors import PluginError
from patchseek.generator import Generator
from patchseek.learner import Learner
from patchseek.plugin import Plugin

PLUGIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class Registry:
    """`plugins` is keyed by name. `problems` maps a source or a clashing name to a message."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.plugins: dict[str, type[Plugin]] = {}
        self.sources: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        for point in entry_points(group="patchseek"):
            self._load(point.value, point.load)
        for file in files:
            self._load(str(file), partial(_import_file, file))

    def generator(self, name: str, options: Mapping[str, Any] | None = None) -> Generator:
        return cast(Generator, self.find(name, "generator")(options))

    def learner(self, name: str, options: Mapping[str, Any] | None = None) -> Learner:
        return cast(Learner, self.find(name, "learner")(options))

    def names(self, kind: str) -> list[str]:
        return sorted(name for name, plugin in self.plugins.items() if plugin.kind == kind)

    def find(self, name: str, kind: str) -> type[Plugin]:
        if name in self.names(kind):
            return self.plugins[name]
        known = f"no {kind} is called {name!r}; choose from {', '.join(self.names(kind))}"
        raise PluginError(". ".join([known, *self.problems.values()]))

    def _load(self, source: str, load: Callable[[], object]) -> None:
        # A manager per source, so that a fault can be traced to it.
        manager = pluggy.PluginManager("patchseek")
        manager.add_hookspecs(hooks)
        try:
            manager.register(load())
            manager.check_pending()
            manager.hook.register_generators(register=partial(self._add, source, Generator))
            manager.hook.register_learners(register=partial(self._add, source, Learner))
        except (Exception, SystemExit) as error:
            self.problems[source] = f"Plugin {source} failed to load: {error!r}"

    def _add(self, source: str, base: type[Plugin], plugin: type[Plugin]) -> None:
        if not (inspect.isclass(plugin) and issubclass(plugin, base)):
            raise PluginError(f"register a subclass of patchseek.{base.__name__}, not {plugin!r}")
        if inspect.isabstract(plugin):
            missing = ", ".join(sorted(getattr(plugin, "__abstractmethods__", ())))
            raise PluginError(f"{plugin.__name__} must define {missing}")
        name = getattr(plugin, "name", "")
        if not PLUGIN_NAME.fullmatch(name):
            raise PluginError(f"{plugin.__name__}.name must be letters, digits, '-' and '_'")
        if name in self.sources:
            # Neither is used: load order must not decide whose vectors fill an index.
            self.plugins.pop(name, None)
            self.problems[name] = (
                f"The name {name!r} is claimed by both {self.sources[name]} and {source}: "
                "rename or uninstall one"
            )
        else:
            self.plugins[name], self.sources[name] = plugin, source


def _import_file(file: Path) -> ModuleType:
    spec = spec_from_file_location(f"patchseek_file_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise PluginError("a plugin file must end in .py")
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
