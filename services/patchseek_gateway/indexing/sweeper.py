"""Deletes the blobs that nothing refers to any more: old index versions and leftovers."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, select, union

from patchseek.store import Store
from patchseek_gateway.catalogue.database import Database, among
from patchseek_gateway.catalogue.tables import indexes, loose_bags, preparations, shards

SWEPT_FOLDERS = ("bags", "prepared", "work")
# The store may be a folder or bucket in which the user keeps things too.
OUR_NAME = re.compile(r"\w+/[0-9a-f]{32}(-\d+|\.draft)?")
SWEEP_SECONDS = 60
UNUSED_PREPARATION_SECONDS = 7 * 24 * 3600


def referenced_blobs(connection: Connection) -> set[str]:
    tables = (shards, preparations, loose_bags)
    return set(connection.scalars(union(*(select(table.c.blob) for table in tables))))


def unreferenced_blobs(database: Database, store: Store) -> set[str]:
    # The store is listed first, so that a blob committed meanwhile counts as referenced.
    stored = {key for folder in SWEPT_FOLDERS for key in store.keys(folder)}
    stored = set(filter(OUR_NAME.fullmatch, stored))
    with database.reading() as connection:
        return stored - referenced_blobs(connection)


class Sweeper:
    """A blob goes when two sweeps in a row find it unused, as a worker may be about to open it."""

    def __init__(
        self,
        database: Database,
        store: Store,
        live_jobs: set[str],
        pinned_blobs: Callable[[], Iterable[str]],
        learners_in_use: Callable[[], Iterable[str]],
    ) -> None:
        self._database, self._store, self._live_jobs = database, store, live_jobs
        self._pinned_blobs, self._learners_in_use = pinned_blobs, learners_in_use
        self._condemned: set[str] = set()

    def sweep(self, at_once: bool = False) -> None:
        """`at_once` is for when no request and no job can be under way."""
        self._forget_unused()
        live, pinned = set(self._live_jobs), set(self._pinned_blobs())
        unused = {
            key
            for key in unreferenced_blobs(self._database, self._store) - pinned
            if key.partition("/")[2].partition("-")[0] not in live
        }
        for key in unused if at_once else unused & self._condemned:
            self._store.delete(key)
        self._condemned = unused

    def _forget_unused(self) -> None:
        with self._database.writing() as connection:
            orphaned = loose_bags.c.fingerprint.not_in(select(indexes.c.fingerprint))
            connection.execute(loose_bags.delete().where(orphaned))
            connection.execute(
                preparations.delete().where(
                    preparations.c.made < time.time() - UNUSED_PREPARATION_SECONDS,
                    ~among(preparations.c.learner, list(self._learners_in_use())),
                )
            )
