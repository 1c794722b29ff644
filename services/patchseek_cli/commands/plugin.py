"""`patchseek plugin`."""

from __future__ import annotations

import faulthandler
import inspect
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError, PluginError
from patchseek_cli import options
from patchseek_cli.shell import flags, output

if TYPE_CHECKING:
    from patchseek.conformance import Check
    from patchseek.plugin import Plugin

TOO_SLOW = "it ran past its time limit"


@click.group()
def command() -> None:
    """List, start or check plugins."""


@command.command("list")
@options.plugin_option
@flags.json_option
def list_plugins(as_json: bool, **given: Any) -> None:
    """List the generators and learners, and any plugin that failed to load."""
    from patchseek.registry import Registry

    registry = Registry(options.settings_from(**given).plugins)
    items: list[dict[str, Any]] = [
        {
            "name": name,
            "kind": plugin.kind,
            "version": plugin.version,
            "description": " ".join(
                inspect.cleandoc(plugin.__doc__ or "").split("\n\n")[0].split()
            ),
            "source": registry.sources[name],
            "options": plugin.Options.model_json_schema(),
        }
        for name, plugin in sorted(
            registry.plugins.items(), key=lambda item: (item[1].kind, item[0])
        )
    ]
    if as_json:
        output.emit_json({"items": items, "problems": list(registry.problems.values())})
    else:
        columns = ("name", "kind", "version", "description")
        rows = ([item[column] for column in columns] for item in items)
        output.emit_lines(output.table([column.upper() for column in columns], *rows))
        output.warn(*registry.problems.values())
    sys.exit(1 if registry.problems else 0)


@command.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["generator", "learner"]),
    default="generator",
    show_default=True,
    help="A generator describes images, and a learner ranks them.",
)
def new(name: str, kind: str) -> None:
    """Write ./NAME: an installable package with a working plugin called NAME, and its tests."""
    from patchseek_cli.scaffold import write_package

    write_package(name, kind)
    click.echo(f"Wrote ./{name}. Next:\n  pip install -e ./{name}\n  patchseek plugin check {name}")


@command.command()
@click.argument("name")
@click.option(
    "--option",
    "chosen",
    multiple=True,
    metavar="NAME=VALUE",
    callback=options.parse_options,
    help="An option of the plugin. May be repeated.",
)
@options.plugin_option
@options.model_dir_option
@flags.json_option
def check(name: str, chosen: dict[str, str], as_json: bool, **given: Any) -> None:
    """Check that the plugin NAME keeps its contract. Each failure says what to change."""
    from patchseek.conformance import checks_for
    from patchseek.registry import Registry

    settings = options.settings_from(**given)
    # A crash in native code then shows where it happened.
    faulthandler.enable()
    outcomes: dict[str, str | None] = {}
    with output.diverted_stdout():
        plugin = Registry(settings.plugins).create(name, None, chosen)
        _fetch(plugin)
    seconds = settings.image_timeout if plugin.kind == "generator" else settings.rank_timeout
    for one in checks_for(plugin):
        with output.diverted_stdout():
            fault = outcomes[one.name] = _fault_of(one, plugin, seconds)
        if not as_json:
            details = [f"        {line}" for line in (fault or "").splitlines()]
            output.emit_lines([f"{'FAILED' if fault else 'ok':8}{one.name}", *details])
        if fault and TOO_SLOW in fault:  # The others would hang too.
            break
    failed = sum(map(bool, outcomes.values()))
    if as_json:
        checks = [{"name": title, "fault": fault} for title, fault in outcomes.items()]
        output.emit_json({"plugin": name, "passed": not failed, "checks": checks})
    else:
        verdict = f"failed {failed} of" if failed else "passed all"
        output.emit_lines([f"The {plugin} {verdict} {len(outcomes)} checks."])
    sys.exit(1 if failed else 0)


def _fetch(plugin: Plugin) -> None:
    """A download has no time limit."""
    try:
        getattr(plugin, "fetch", lambda: None)()
    except PatchseekError:
        raise
    except Exception as error:
        raise PluginError(f"{plugin} failed in fetch: {error!r}") from error


def _fault_of(one: Check, plugin: Plugin, seconds: float) -> str | None:
    def interrupt(*_: object) -> None:
        # A plugin's `except Exception` must not swallow it.
        raise SystemExit(f"{TOO_SLOW} of {seconds:g} s: look for an endless loop or wait")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    # A hang in native code never gets to the handler above.
    faulthandler.dump_traceback_later(seconds + 10, exit=True)
    try:
        one(plugin)
    except PluginError as error:
        return str(error)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()
    return None
