"""From what the user typed to a collection whose index is up to date."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from patchseek.errors import PatchseekError

if TYPE_CHECKING:
    from patchseek.client import Client, Collection, Progress, Status
    from patchseek.settings import Settings
    from patchseek_cli.hosting.connection import Connection

# Workers that have only just started are still said to be missing.
NOTICE_SECONDS = 2
OWN_PATIENCE_SECONDS, BORROWED_PATIENCE_SECONDS = 10, 30


def local_folder(given: str) -> Path | None:
    return Path(given).resolve() if given and os.path.isdir(given) else None  # noqa: PTH112


def has_collections(settings: Settings) -> bool:
    """False when there can be none, which saves starting the services and making a data folder."""
    return bool(settings.url) or (settings.data / "catalogue.sqlite").exists()


def require_source(settings: Settings, given: str) -> None:
    if not (local_folder(given) or has_collections(settings)):
        raise _not_a_source(given)


def _not_a_source(given: str) -> PatchseekError:
    return PatchseekError(f"{given} is neither a folder nor a collection")


def find_status(client: Client, given: str) -> Status | None:
    """By folder or, unless there is such a folder here, by name."""
    folder = local_folder(given)
    for status in client.statuses():
        if status.folder == str(folder or Path(given)) or (not folder and status.name == given):
            return status
    return None


def require_status(client: Client, given: str) -> Status:
    if status := find_status(client, given):
        return status
    raise PatchseekError(f"{given} is not a collection: see `patchseek status`")


def bring_up_to_date(
    connection: Connection, settings: Settings, given: str, make_default: bool, retry: bool = False
) -> tuple[Collection, Progress]:
    """A collection keeps its generator, unless the settings name one."""
    status = find_status(connection.client, given)
    is_chosen = bool({"generator", "generator_options"} & settings.model_fields_set)
    generator, options = settings.generator, settings.generator_options
    if status is None:
        if connection.stack and not local_folder(given):
            raise _not_a_source(given)
        connection.fetch(generator, options)
        collection, index = _add(connection.client, given, settings if is_chosen else None), None
    else:
        if "generator" not in settings.model_fields_set:
            generator, options = status.generator, status.generator_options | options
        if is_chosen and make_default:  # One that cannot start must not become the default.
            connection.fetch(generator, options)
        collection = connection.client.collection(status.name)
        # Asking for the same index again builds a new one if its plugin has changed.
        index = collection.add_index(generator, options, default=make_default or not is_chosen)
    if retry:
        collection.retry()
    progress = catch_up(connection, collection, index)
    if not collection.status().online:
        raise PatchseekError(progress.notice or f"{given} cannot be read")
    return collection, progress


def catch_up(connection: Connection, collection: Collection, index: Progress | None) -> Progress:
    """Wait until the index covers the folder as it is now."""
    if connection.stack is None:  # Our own services have only just scanned it.
        collection.scan()
    patience = OWN_PATIENCE_SECONDS if connection.stack else BORROWED_PATIENCE_SECONDS
    return collection.wait(index, _Watcher(connection), patience)


def _add(client: Client, given: str, chosen: Settings | None) -> Collection:
    from patchseek.client import ApiError

    folder = local_folder(given)
    if folder is None and not Path(given).is_absolute():
        raise _not_a_source(given)
    try:
        if chosen is None:
            return client.add_collection(folder or given)
        return client.add_collection(folder or given, chosen.generator, chosen.generator_options)
    except ApiError as error:
        if error.status == 403 and "folder" in error.fields:
            raise PatchseekError(
                f"the Patchseek at {client.http.url} may not read {given}: restart it with "
                "--root and a folder above this one, or use another data folder with --data"
            ) from None
        raise


class _Watcher:
    """Starts the workers that read images once there are any to read, and shows progress."""

    def __init__(self, connection: Connection) -> None:
        from patchseek_cli.hosting.reporting import Reporter

        self._connection, self._reporter = connection, Reporter()
        self._has_work, self._untroubled = False, time.monotonic()

    def __call__(self, progress: Progress) -> None:
        connection = self._connection
        connection.tend()
        if progress.waiting and not self._has_work:
            connection.fetch(progress.generator, progress.generator_options)
            connection.start_workers("segmentation", "features")
            connection.await_services()
            self._has_work, self._untroubled = True, time.monotonic()
        if progress.notice is None:
            self._untroubled = time.monotonic()
        is_held_up = time.monotonic() - self._untroubled > NOTICE_SECONDS
        if self._has_work or is_held_up:
            self._reporter.show(progress.model_dump() | ({} if is_held_up else {"notice": None}))
