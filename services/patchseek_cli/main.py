"""The `patchseek` command. A subcommand's module loads only when it is run."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

import click

from patchseek.errors import PatchseekError

# Each is `command` in patchseek_cli.commands.<name>.
COMMANDS = {
    "serve": "Index a folder and serve the page and the HTTP API.",
    "demo": "Serve a small collection made from sample pictures.",
    "index": "Index a folder, then exit.",
    "search": "Print the images that are most like your examples.",
    "status": "Show the collections and how far they are indexed.",
    "export": "Write a session's marks or ranking, or a collection's bags.",
    "plugin": "List, start or check plugins.",
    "eval": "Compare methods on labelled images.",
    "show": "Draw a generator's regions on an image.",
    "gateway": "Run the gateway alone.",
    "worker": "Run one kind of worker alone.",
    "doctor": "Check a data folder and rebuild what is derived.",
    "backup": "Copy marks, sessions, concepts and uploads, also while serving.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"patchseek_cli.commands.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PatchseekError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="patchseek")
def cli() -> None:
    """Image search that learns which region you mean."""


def main() -> None:
    # Patchseek runs a process per core. This must be set before numpy loads.
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    cli(prog_name="patchseek")
