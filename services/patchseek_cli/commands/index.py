"""`patchseek index`."""

from __future__ import annotations

import sys
from typing import Any

import click

from patchseek_cli import options
from patchseek_cli.shell import flags, output
from patchseek_cli.shell.indexing import bring_up_to_date, local_folder, require_source

EXIT_SOME_FAILED = 3
FAILURES_SHOWN = 10


@click.command()
@click.argument("folder")
@options.generator_options
@click.option("--retry", is_flag=True, help="Try the images that failed again.")
@flags.json_option
@flags.connection_options
def command(folder: str, retry: bool, as_json: bool, **given: Any) -> None:
    """Index FOLDER, or bring its index up to date, then exit.

    A collection keeps its generator unless you name another, which then becomes its default.
    The exit status is 3 if some images failed.
    """
    from patchseek_cli.hosting.connection import connect

    settings = options.settings_from(**given)
    require_source(settings, folder)
    with connect(settings, ["learner"], local_folder(folder)) as connection:
        collection, progress = bring_up_to_date(connection, settings, folder, True, retry)
        status = collection.status()
        problems = collection.problems(limit=None if as_json else FAILURES_SHOWN)
    if as_json:
        output.emit_json(status.model_dump() | {"problems": [p.model_dump() for p in problems]})
    else:
        failures = [f"Failed: {p.path}: {p.reason}" for p in problems if p.state == "failed"]
        if progress.failed > len(failures):
            failures.append(f"See the other failures with `patchseek status {status.name}`.")
        output.warn(*failures, *filter(None, [progress.notice]))
        counts = f"{progress.indexed:,} indexed, {progress.skipped:,} skipped"
        summary = f"{status.name} ({progress.generator}): {counts}, {progress.failed:,} failed"
        output.emit_lines([summary])
    sys.exit(EXIT_SOME_FAILED if progress.failed else 0)
