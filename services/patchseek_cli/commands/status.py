"""`patchseek status`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options
from patchseek_cli.shell import flags, output
from patchseek_cli.shell.indexing import has_collections, require_status

if TYPE_CHECKING:
    from patchseek_cli.hosting.connection import Connection

SCAN_SECONDS = 10
COUNTS = ("indexed", "waiting", "skipped", "failed")
PAUSED = "nothing is indexing it: run `patchseek index` or `patchseek serve`"
UNPREPARED = "its images are described, and the next search will finish the index"


@click.command()
@click.argument("folder", required=False)
@flags.json_option
@flags.connection_options
def command(folder: str | None, as_json: bool, **given: Any) -> None:
    """Show the collections, how far they are indexed, and their sessions.

    With a FOLDER or a collection's name, show that one, and its skipped and failed files.
    """
    from patchseek_cli.hosting.connection import connect

    settings = options.settings_from(**given)
    report: dict[str, Any] = {"server": None, "collections": [], "sessions": []}
    if has_collections(settings):
        with connect(settings, only_looking=True) as connection:
            report = _gather(connection, folder)
    elif folder is not None:
        raise PatchseekError(f"{folder} is not a collection: nothing is indexed yet")
    if as_json:
        output.emit_json(report)
    elif report["collections"]:
        output.emit_lines(_lines(report))
    else:
        output.emit_lines(["No collections yet. Make one with `patchseek index FOLDER`."])


def _gather(connection: Connection, folder: str | None) -> dict[str, Any]:
    client = connection.client
    give_up = time.monotonic() + (SCAN_SECONDS if connection.stack else 0)
    while True:
        statuses = client.statuses() if folder is None else [require_status(client, folder)]
        # Services that have just started know nothing new until they have scanned.
        is_settled = all(status.state == "ready" or status.notice for status in statuses)
        if is_settled or time.monotonic() >= give_up:
            break
        connection.tend(0.05)
    for status in statuses:
        for index in (status, *status.indexes):
            if connection.stack and status.online and index.state != "ready":
                index.notice = PAUSED if index.waiting else UNPREPARED
    names = {status.name for status in statuses}
    sessions = [one.info for one in client.sessions() if one.info.collection in names]
    report: dict[str, Any] = {
        "server": None if connection.stack else client.http.url,
        "collections": [status.model_dump() for status in statuses],
        "sessions": [s.model_dump(mode="json") | {"examples": len(s.examples)} for s in sessions],
    }
    if folder is not None:
        report["problems"] = [p.model_dump() for p in client.collection(*names).problems()]
    return report


def _lines(report: dict[str, Any]) -> Iterator[str]:
    if report["server"]:
        yield from (f"Patchseek is at {report['server']}", "")
    indexes = [(one, index) for one in report["collections"] for index in one["indexes"]]
    yield from output.table(
        ["COLLECTION", "GENERATOR", "STATE", *map(str.upper, COUNTS), "FOLDER"],
        *(
            [one["name"], i["generator"], i["state"], *map(i.get, COUNTS), one["folder"]]
            for one, i in indexes
        ),
    )
    yield from (f"{c['name']} ({i['generator']}): {i['notice']}" for c, i in indexes if i["notice"])
    if report["sessions"]:
        yield ""
        yield from output.table(
            ["SESSION", "COLLECTION", "EXAMPLES", "YES", "NO", "NAME"],
            *(
                [
                    s["id"],
                    s["collection"],
                    s["examples"],
                    *map(s["counts"].get, ("yes", "no")),
                    s["name"],
                ]
                for s in report["sessions"]
            ),
        )
    if report.get("problems"):
        yield ""
        yield from (f"{p['state']}: {p['path']}: {p['reason']}" for p in report["problems"])
