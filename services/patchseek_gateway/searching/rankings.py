"""Turns a session into a ranking that any learner worker can compute, and pins it for paging."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgpack
import numpy as np
from cachetools import LRUCache, TTLCache
from sqlalchemy import Connection, Row, false, select

from patchseek.bags import Array
from patchseek.messages import Ranking
from patchseek.registry import Registry
from patchseek_gateway.browsing import Filters, rows_of, searchable
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import entries
from patchseek_gateway.indexing.preparer import Preparer
from patchseek_gateway.plugins import choose
from patchseek_gateway.refusals import Expired
from patchseek_gateway.searching.lessons import Lessons, marked_images
from patchseek_gateway.searching.sessions import find_session, index_of

PINNED_RANKINGS, PINNED_SECONDS = 256, 900


@dataclass(frozen=True)
class Pinned:
    session: Row
    index: Row
    ranking: Ranking
    filters: Filters


class Rankings:
    def __init__(
        self,
        database: Database,
        registry: Registry,
        preparer: Preparer,
        lessons: Lessons,
        seconds: float,
    ) -> None:
        self._database, self._registry, self._preparer = database, registry, preparer
        self._lessons, self._seconds = lessons, seconds
        self._lock = threading.Lock()
        self._pinned: TTLCache[str, Pinned] = TTLCache(PINNED_RANKINGS, PINNED_SECONDS)
        self._masks: LRUCache[tuple[object, ...], bytes | None] = LRUCache(32)

    def pinned(self, session_id: str, token: str) -> Pinned:
        with self._database.reading() as connection:
            find_session(connection, session_id)
        with self._lock:
            pinned = self._pinned.get(token)
            if pinned is None or pinned.session.id != session_id:
                raise Expired("it has expired: ask for the results again without it", "ranking")
            self._pinned[token] = pinned
        return pinned

    def current(
        self,
        session_id: str,
        filters: Filters,
        within: Array | None = None,
        assumed: Sequence[str] = (),
    ) -> Pinned:
        """`within` confines the ranking to the images with these keys. `assumed` count as no."""
        with self._database.reading() as connection:
            session = find_session(connection, session_id)
            index = index_of(connection, session)
        learner = choose(self._registry, "learner", session.learner, session.learner_options)
        manifest = self._preparer.manifest(index.key, learner)
        revision = self._database.rows_revision
        with self._database.reading() as connection:
            marked = marked_images(connection, session, index, assumed)
            only = self._mask(connection, index, manifest.rows, filters, revision)
            if within is not None:
                only = _narrowed(connection, index, manifest.rows, only, within)
        lessons = self._lessons.of(session, index, manifest.rows, marked)
        ranking = Ranking(
            token="",
            manifest=manifest,
            packed_lessons=msgpack.packb(list(lessons.values())),
            hidden=[m.row for m in marked if m.row is not None and m.row < manifest.rows],
            only=only,
            seconds=self._seconds,
        )
        content = msgpack.packb([session.id, repr(filters), ranking.model_dump()])
        ranking.token = hashlib.sha256(content).hexdigest()[:24]
        pinned = Pinned(session, index, ranking, filters)
        self.keep(pinned)
        return pinned

    def keep(self, pinned: Pinned) -> None:
        """Start its time afresh, and so keep its blobs from the sweeper."""
        with self._lock:
            self._pinned[pinned.ranking.token] = pinned

    def release(self, collection: int) -> None:
        """Expire a collection's rankings, when one of its indexes is dropped."""
        with self._lock:
            for token, pinned in list(self._pinned.items()):
                if pinned.index.collection == collection:
                    del self._pinned[token]

    def pinned_blobs(self) -> Iterator[str]:
        with self._lock:
            rankings = [pinned.ranking for pinned in self._pinned.values()]
        for ranking in rankings:
            yield from filter(None, [*ranking.manifest.shards, ranking.manifest.prepared])
            yield from (one.bag[0] for one in ranking.lessons if not isinstance(one.bag, int))

    def _mask(
        self, connection: Connection, index: Row, rows: int, filters: Filters, revision: int
    ) -> bytes | None:
        key = index.key, rows, filters, revision
        with self._lock:
            if key in self._masks:
                return self._masks[key]
        mask = _shown_rows(connection, index, rows, filters)
        with self._lock:
            self._masks[key] = mask
        return mask


def _narrowed(
    connection: Connection, index: Row, rows: int, only: bytes | None, keys: Array
) -> bytes:
    found = rows_of(connection, index.key, keys.tolist())
    mask = np.zeros(rows, bool)
    mask[[row for row in found.values() if row < rows]] = True
    packed = np.packbits(mask)
    return (packed if only is None else packed & np.frombuffer(only, np.uint8)).tobytes()


def _shown_rows(connection: Connection, index: Row, rows: int, filters: Filters) -> bytes | None:
    """Packed bits for the rows that have a file and pass the filters; None for all rows."""
    is_filtered = bool(filters.conditions(index.collection))
    if is_filtered:
        listed = searchable(index, filters, entries.c.row)
    else:
        listed = select(entries.c.row).where(
            entries.c["index"] == index.key,
            entries.c.state == "stored",
            entries.c.present == false(),
        )
    found = np.fromiter(connection.scalars(listed), np.int64)
    if not is_filtered and not len(found):
        return None
    mask = np.full(rows, not is_filtered)
    mask[found[found < rows]] = is_filtered
    return np.packbits(mask).tobytes()
