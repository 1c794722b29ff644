"""How far each collection is indexed, and which files had problems."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, Subquery, func, select, union_all

from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.catalogue.tables import entries, files
from patchseek_gateway.indexing.indexer import Indexer, has_queued
from patchseek_gateway.indexing.preparer import Preparer
from patchseek_gateway.library import indexes_of
from patchseek_gateway.scanning.scanner import Scanner

# While an index fills, counting its files may take this share of the time.
COUNTING_SHARE = 0.03


def _unindexed_files(index: Row, states: list[str]) -> Subquery:
    """Those with a problem, and those whose entry has one of `states`. No other file is visited."""
    # "+ 0" stops SQLite from walking the whole collection.
    mine = files.c.collection + 0 == index.collection
    unread = select(files.c.path, files.c.problem.label("state"), files.c.reason).where(
        files.c.image.is_(None), mine
    )
    unstored = (
        select(files.c.path, entries.c.state, entries.c.reason)
        .join_from(entries, files, files.c.image == entries.c.image)
        .where(entries.c["index"] == index.key, entries.c.state.in_(states), mine)
    )
    return union_all(unread, unstored).subquery()


def list_problems(connection: Connection, index: Row, offset: int, limit: int) -> dict[str, Any]:
    troubled = _unindexed_files(index, ["failed"])
    ordered = select(troubled).order_by(troubled.c.state, troubled.c.path)
    page = connection.execute(ordered.offset(offset).limit(limit))
    return {
        "items": [
            {"path": shown(path), "state": state, "reason": why} for path, state, why in page
        ],
        "total": connection.scalar(select(func.count()).select_from(troubled)),
    }


def _count_files(connection: Connection, index: Row) -> Counter[str]:
    state = _unindexed_files(index, ["failed", "queued"]).c.state
    counts = Counter(dict(connection.execute(select(state, func.count()).group_by(state)).all()))
    everything = select(func.count()).where(files.c.collection == index.collection)
    counts["stored"] = connection.execute(everything).scalar_one() - counts.total()
    return counts


class Progress:
    def __init__(
        self,
        database: Database,
        scanners: Mapping[int, Scanner],
        indexer: Indexer,
        preparer: Preparer,
    ) -> None:
        self._database, self._scanners = database, scanners
        self._indexer, self._preparer = indexer, preparer
        self._counted: dict[int, tuple[int, float, Counter[str]]] = {}

    def of_collection(self, collection: Row) -> dict[str, Any]:
        """The collection's own figures are those of its default index."""
        scanner = self._scanners[collection.key]
        # Both are read before the snapshot is taken, so that neither runs ahead of it.
        is_scanned, revision = not scanner.busy, self._database.revision
        with self._database.reading() as connection:
            described = [
                self._of_index(connection, index, scanner, is_scanned, revision)
                for index in indexes_of(connection, collection)
            ]
        return described[0] | {
            "name": collection.name,
            "folder": shown(collection.folder),
            "online": scanner.offline is None,
            "indexes": described,
        }

    def _of_index(
        self, connection: Connection, index: Row, scanner: Scanner, is_scanned: bool, revision: int
    ) -> dict[str, Any]:
        is_drained = is_scanned and not has_queued(connection, index.key)
        is_ready = is_drained and self._preparer.covers(connection, index)
        counts = self._count(connection, index, revision, exact=is_drained)
        work = self._indexer.work[index.key]
        waiting = counts["queued"] + (0 if is_scanned else scanner.unread)
        rate = work.rate() if waiting else 0.0
        troubles = (
            scanner.offline,
            scanner.chore.trouble,
            None if is_drained else work.trouble or self._indexer.chore.trouble,
            self._preparer.trouble(index.key),
        )
        return {
            "id": index.fingerprint,
            "generator": index.generator,
            "generator_version": index.version,
            "generator_options": index.options,
            "state": "ready" if is_ready else "indexing",
            "found": counts["stored"] + counts["skipped"] + counts["failed"] + waiting,
            "indexed": counts["stored"],
            "skipped": counts["skipped"],
            "failed": counts["failed"],
            "waiting": waiting,
            "rate": round(rate, 1),
            "seconds_left": round(waiting / rate) if rate else None,
            "notice": next(filter(None, troubles), None),
        }

    def _count(
        self, connection: Connection, index: Row, revision: int, exact: bool
    ) -> Counter[str]:
        began = time.monotonic()
        counted_at, good_until, counts = self._counted.get(index.key, (-1, 0.0, Counter()))
        if (exact and counts["queued"]) or (
            counted_at != revision and (exact or began > good_until)
        ):
            counts = _count_files(connection, index)
            good_until = began + (time.monotonic() - began) / COUNTING_SHARE
            self._counted[index.key] = revision, good_until, counts
        return counts
