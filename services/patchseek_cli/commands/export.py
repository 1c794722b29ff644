"""`patchseek export`."""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options
from patchseek_cli.shell import flags, output
from patchseek_cli.shell.indexing import catch_up, has_collections, require_status

if TYPE_CHECKING:
    from patchseek.client import Client, Progress, Session, Status
    from patchseek_cli.hosting.connection import Connection

FORMATS = ("csv", "coco", "yolo", "images", "crops", "bags")
BY_SUFFIX = {".csv": "csv", ".json": "coco", ".npz": "bags"}


@click.command()
@click.argument("source")
@click.option(
    "--format",
    "kind",
    type=click.Choice(FORMATS),
    help="By default csv, or what --out's ending implies: .csv, .json or .npz.",
)
@click.option(
    "-o",
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: standard output]",
)
@click.option(
    "--content",
    type=click.Choice(["marks", "ranking", "both"]),
    help="By default the marks, or both with --top or --cutoff.",
)
@click.option("--top", type=click.IntRange(1), help="Add this many of the best unmarked images.")
@click.option("--cutoff", is_flag=True, help="Add those above the cut-off of the marked sample.")
@click.option("--with-images", is_flag=True, help="coco: a zip with upright copies of the images.")
@click.option("--generator", help="bags: which of the collection's indexes.")
@flags.json_option
@flags.connection_options
def command(
    source: str,
    kind: str | None,
    out: Path | None,
    generator: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Write a session's marks or ranking, or a collection's bags.

    SOURCE is a session's id or name, as `patchseek status` lists them. For --format bags it is a
    folder or a collection's name, and the result is an .npz file for numpy.load.
    """
    from patchseek_cli.hosting.connection import connect

    choice = {name: given.pop(name) for name in ("content", "top", "cutoff", "with_images")}
    out = None if out == Path("-") else out
    kind = kind or _format_of(out)
    if (kind == "bags" and any(choice.values())) or (kind != "bags" and generator):
        raise click.UsageError("--generator goes with bags, and the other choices with a session")
    is_text = kind in ("csv", "coco") and not choice["with_images"]
    if out is None and (as_json or (sys.stdout.isatty() and not is_text)):
        raise click.UsageError("name the file to write with --out")
    settings = options.settings_from(**given)
    if not has_collections(settings):
        raise PatchseekError(f"nothing is indexed in {settings.data} yet")
    with tempfile.TemporaryDirectory(prefix="patchseek-") as spool:
        # Within `connect`, /dev/stdout is not what the user meant by it.
        is_spooled = out is None or out == Path("/dev/stdout")
        file = Path(spool, "export") if out is None or is_spooled else out
        with connect(settings, ["learner"]) as connection:
            if kind == "bags":
                _export_bags(connection, source, generator, file)
            else:
                _export_session(connection, source, file, format=kind, **choice)
        if is_spooled:
            with file.open("rb") as stream:
                output.emit(iter(partial(stream.read, 1 << 20), b""))
        elif as_json:
            output.emit_json({"file": str(file), "format": kind, "bytes": file.stat().st_size})


def _format_of(out: Path | None) -> str:
    suffix = out.suffix.lower() if out else ""
    if suffix == ".zip":
        raise click.UsageError("say what goes into the zip with --format yolo, images or crops")
    return BY_SUFFIX.get(suffix, "csv")


def _export_bags(connection: Connection, source: str, generator: str | None, file: Path) -> None:
    status = require_status(connection.client, source)
    collection = connection.client.collection(status.name)
    catch_up(connection, collection, _index_of(status, generator))
    collection.export_bags(file, generator)


def _export_session(connection: Connection, source: str, file: Path, **choice: Any) -> None:
    session = _find_session(connection.client, source)
    if choice["top"] or choice["cutoff"] or choice["content"] in ("ranking", "both"):
        collection = connection.client.collection(session.info.collection)
        catch_up(connection, collection, _index_of(collection.status(), session.info.generator))
    # Drawn boxes may need describing, and exports with pictures need the files read.
    connection.start_workers("segmentation", "features")
    connection.await_services()
    session.export(file, **choice)


def _index_of(status: Status, generator: str | None) -> Progress:
    for index in status.indexes:
        if generator in (None, index.generator):
            return index
    raise PatchseekError(
        f"{status.name} has no index for {generator!r}: "
        f"build one with `patchseek index {status.name} --generator {generator}`"
    )


def _find_session(client: Client, given: str) -> Session:
    sessions = client.sessions()
    found = [s for s in sessions if s.id == given] or [s for s in sessions if s.info.name == given]
    if not found:
        raise PatchseekError(f"no session has the id or name {given!r}: see `patchseek status`")
    if len(found) > 1:
        ids = ", ".join(session.id for session in found)
        raise PatchseekError(f"several sessions are called {given!r}: name one of {ids}")
    return found[0]
