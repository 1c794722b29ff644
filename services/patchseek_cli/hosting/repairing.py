"""What `doctor` does: audit a data folder, then run the services until it is whole again."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from patchseek.client import ApiError, Client
from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek.store import open_store
from patchseek_cli.hosting.connection import Connection, connect
from patchseek_cli.hosting.data_folder import FolderInUseError, owning
from patchseek_cli.hosting.services import cores
from patchseek_cli.shell.indexing import catch_up
from patchseek_gateway.catalogue.database import Database, require_catalogue
from patchseek_gateway.originals import Originals
from patchseek_gateway.upkeep.audit import Findings, audit, discard_damage

PREVIEWS_AT_A_TIME = 64


def examine(settings: Settings) -> Findings:
    require_catalogue(settings.data)
    with closing(Database(settings.data)) as database:
        return audit(database, open_store(settings), Originals(settings))


def clear_damage(settings: Settings) -> Findings:
    """Rows are renumbered by what the audit finds, so no gateway may run from start to end."""
    require_catalogue(settings.data)
    try:
        with owning(settings.data):
            findings = examine(settings)
            with closing(Database(settings.data)) as database:
                discard_damage(database, open_store(settings), findings)
    except FolderInUseError:
        raise PatchseekError(
            f"another Patchseek is using {settings.data}: stop it, or only report with --check"
        ) from None
    return findings


def rebuild(settings: Settings, findings: Findings) -> list[str]:
    """Why an index could not be completed, for each such one."""
    here = settings.model_copy(update={"url": None})
    with connect(here, ["learner"]) as connection:
        obstacles = _complete_indexes(connection)
        if findings.previews:
            _remake_previews(connection, list(findings.previews))
    return obstacles


def _complete_indexes(connection: Connection) -> list[str]:
    obstacles = []
    for status in connection.client.statuses():
        collection = connection.client.collection(status.name)
        for index in status.indexes:
            try:
                catch_up(connection, collection, index)
            except PatchseekError as error:
                obstacles.append(f"the {index.generator} index of {status.name}: {error}")
    return obstacles


def _remake_previews(connection: Connection, images: list[str]) -> None:
    connection.start_workers("segmentation")
    connection.await_services()
    for start in range(0, len(images), PREVIEWS_AT_A_TIME):
        # Tending may fork, so no thread is left running meanwhile.
        connection.tend()
        with ThreadPoolExecutor(cores()) as pool:
            some = images[start : start + PREVIEWS_AT_A_TIME]
            list(pool.map(partial(_ask_for_previews, connection.client), some))


def _ask_for_previews(client: Client, image: str) -> None:
    """The gateway makes whichever is missing. What it cannot make, the next audit reports."""
    with suppress(ApiError):
        for size in ("thumbnail", "preview"):
            client.http.call("HEAD", f"/images/{image}/{size}")
