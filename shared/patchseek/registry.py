"""Finds the installed plugins. One that is broken spoils only itself."""

from __future__ import annotations

import hashlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import Distribution, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, cast, get_args

import pluggy

from patchseek import hooks
from patchseek.errors import PluginError
from patchseek.generator import Generator
from patchseek.index import Metric
from patchseek.learner import Learner
from patchseek.one_function import OneFunction
from patchseek.plugin import Plugin, PluginOptions
from patchseek.rehearsal import rehearse

PLUGIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
Loader = Callable[[], object]


class Registry:
    """`plugins` is keyed by name. `problems` maps a source or a clashing name to a message."""

    def __init__(self, files: Iterable[Path] = (), built_in_only: bool = False) -> None:
        self.plugins: dict[str, type[Plugin]] = {}
        self.sources: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        for point in entry_points(group="patchseek"):
            if point.dist and point.dist.name == "patchseek":
                self._load(point.value, point.load, rehearsed=False)
            elif not built_in_only:
                is_new = point.module not in sys.modules
                self._load(point.value, point.load, is_new, is_draft=_is_editable(point.dist))
        for file in dict.fromkeys(files):
            self._load(str(file), partial(_import_file, file), rehearsed=True, is_draft=True)

    def generator(self, name: str, options: Mapping[str, Any] | None = None) -> Generator:
        return cast(Generator, self.create(name, "generator", options))

    def learner(self, name: str, options: Mapping[str, Any] | None = None) -> Learner:
        return cast(Learner, self.create(name, "learner", options))

    def create(self, name: str, kind: str | None, options: Mapping[str, Any] | None) -> Plugin:
        plugin = self.find(name, kind)
        try:
            made = plugin(options)
            size = made.working_size if isinstance(made, Generator) else 1
        except PluginError:
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(f"{plugin.kind} '{name}' failed to start: {error!r}") from error
        if not isinstance(size, int) or size < 1:
            raise PluginError(f"{made} must give working_size in whole pixels, not {size!r}")
        return made

    def names(self, kind: str | None = None) -> list[str]:
        return sorted(name for name, plugin in self.plugins.items() if kind in (None, plugin.kind))

    def find(self, name: str, kind: str | None = None) -> type[Plugin]:
        if name in self.names(kind):
            return self.plugins[name]
        if name in self.sources and name in self.problems:
            raise PluginError(self.problems[name])
        known = (
            f"no {kind or 'plugin'} is called {name!r}; choose from {', '.join(self.names(kind))}"
        )
        raise PluginError(". ".join([known, *self.problems.values()]))

    def _load(self, source: str, load: Loader, rehearsed: bool, is_draft: bool = False) -> None:
        try:
            if rehearsed:
                rehearse(lambda: _plugins_of(load()))
            # What a plugin prints must not get into the output of a command.
            with redirect_stdout(sys.stderr):
                module = load()
                plugins = _plugins_of(module)
            if is_draft:
                plugins = [_with_digest(plugin, module) for plugin in plugins]
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, PluginError) else repr(error)
            self.problems[source] = f"Plugin {source} failed to load: {cause}"
            return
        for plugin in plugins:
            self._add(source, plugin)

    def _add(self, source: str, plugin: type[Plugin]) -> None:
        name = plugin.name
        if name in self.sources:
            # Neither is used: load order must not decide whose vectors fill an index.
            self.plugins.pop(name, None)
            self.problems[name] = (
                f"The name {name!r} is claimed by both {self.sources[name]} and {source}: "
                "rename or uninstall one"
            )
        else:
            self.plugins[name], self.sources[name] = plugin, source


def _plugins_of(module: object) -> list[type[Plugin]]:
    found: list[type[Plugin]] = []

    def register(base: type[Plugin], plugin: type[Plugin]) -> None:
        _check_declaration(base, plugin)
        found.append(plugin)

    # A manager per source, so that a fault can be traced to it.
    manager = pluggy.PluginManager("patchseek")
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    manager.hook.register_generators(register=partial(register, Generator))
    manager.hook.register_learners(register=partial(register, Learner))
    for member in vars(module).values():
        if inspect.isclass(member) and issubclass(member, OneFunction) and hasattr(member, "name"):
            register(Generator, member)
    if not found:
        raise PluginError(
            "it registers nothing: put @patchseek.hookimpl on register_generators or "
            "register_learners, and call `register` there"
        )
    return list(dict.fromkeys(found))


def _check_declaration(base: type[Plugin], plugin: type[Plugin]) -> None:
    """Every service reads these attributes, so a bad one would bring down more than its plugin."""
    if not (inspect.isclass(plugin) and issubclass(plugin, base)):
        raise PluginError(f"register a subclass of patchseek.{base.__name__}, not {plugin!r}")
    title = plugin.__name__
    if inspect.isabstract(plugin):
        missing = ", ".join(sorted(getattr(plugin, "__abstractmethods__", ())))
        raise PluginError(f"{title} must define {missing}")
    if not PLUGIN_NAME.fullmatch(getattr(plugin, "name", "")):
        raise PluginError(f"{title}.name must be letters, digits, '-' and '_'")
    if not (isinstance(plugin.version, str) and re.fullmatch(r"[\w.+-]{1,64}", plugin.version)):
        raise PluginError(f'{title}.version must be a short string, such as "1" or "0.2.0"')
    if issubclass(plugin, Generator) and plugin.metric not in get_args(Metric):
        raise PluginError(f'{title}.metric must be "cosine" or "euclidean"')
    if not (inspect.isclass(plugin.Options) and issubclass(plugin.Options, PluginOptions)):
        raise PluginError(f"{title}.Options must be a subclass of patchseek.PluginOptions")
    plugin.Options.model_json_schema()


def _is_editable(distribution: Distribution | None) -> bool:
    origin = json.loads((distribution and distribution.read_text("direct_url.json")) or "{}")
    return origin.get("dir_info", {}).get("editable", False)


def _with_digest(plugin: type[Plugin], module: Any) -> type[Plugin]:
    """Nobody raises `version` for each experiment, and old and new vectors must not be mixed."""
    top = sys.modules[module.__name__.partition(".")[0]]
    files = [file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py")]
    # An editor's lock file is a link to nowhere.
    sources = (
        file.read_bytes() for file in sorted(files or [Path(module.__file__)]) if file.exists()
    )
    version = f"{plugin.version}+{hashlib.sha256(b''.join(sources)).hexdigest()[:8]}"
    kept = {"__doc__": plugin.__doc__, "__module__": plugin.__module__}
    return type(plugin.__name__, (plugin,), kept | {"version": version})


def _import_file(file: Path) -> ModuleType:
    spec = spec_from_file_location(f"patchseek_file_{file.stem.replace('.', '_')}", file)
    if spec is None or spec.loader is None:
        raise PluginError("a plugin file must end in .py")
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Cached bytecode would hide an edit of the same length within the same second.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
