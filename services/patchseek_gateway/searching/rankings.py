"""Turns a session into a ranking that any learner worker can compute, and pins it for paging."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import msgpack
import numpy as np
from cachetools import LRUCache, TTLCache
from sqlalchemy import Connection, Row, false, select

from patchseek.messages import Lesson, Manifest, Ranking
from patchseek.registry import Registry
from patchseek_gateway.browsing import Filters, searchable
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import entries, images, marks
from patchseek_gateway.indexing.preparer import Preparer
from patchseek_gateway.plugins import choose
from patchseek_gateway.refusals import Conflict, Expired
from patchseek_gateway.searching.bag_finder import BagFinder, Wanted
from patchseek_gateway.searching.boxes import to_fractions
from patchseek_gateway.searching.sessions import find_session, index_of

PINNED_RANKINGS, PINNED_SECONDS = 256, 900


@dataclass(frozen=True)
class Pinned:
    session: Row
    index: Row
    ranking: Ranking


class Rankings:
    def __init__(
        self,
        database: Database,
        registry: Registry,
        preparer: Preparer,
        bag_finder: BagFinder,
        seconds: float,
    ) -> None:
        self._database, self._registry, self._preparer = database, registry, preparer
        self._bag_finder, self._seconds = bag_finder, seconds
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

    def current(self, session_id: str, filters: Filters) -> Pinned:
        with self._database.reading() as connection:
            session = find_session(connection, session_id)
            index = index_of(connection, session)
        learner = choose(self._registry, "learner", session.learner, session.learner_options)
        manifest = self._preparer.manifest(index.key, learner)
        revision = self._database.revision
        with self._database.reading() as connection:
            marked = _marked(connection, session, index)
            only = self._mask(connection, index, manifest.rows, filters, revision)
        ranking = Ranking(
            token="",
            manifest=manifest,
            lessons=self._lessons(index, manifest, marked),
            hidden=[m.row for m in marked if m.row is not None and m.row < manifest.rows],
            only=only,
            seconds=self._seconds,
        )
        content = msgpack.packb([session.id, ranking.model_dump()])
        ranking.token = hashlib.sha256(content).hexdigest()[:24]
        pinned = Pinned(session, index, ranking)
        with self._lock:
            self._pinned[ranking.token] = pinned
        return pinned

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

    def _lessons(self, index: Row, manifest: Manifest, marked: list[Row]) -> list[Lesson]:
        taught = [mark for mark in marked if mark.label != "unsure"]
        if not any(mark.label == "yes" for mark in taught):
            raise Conflict("the session has nothing to look for: mark at least one image yes")
        drawn = {
            mark.key: [to_fractions(box, mark.width, mark.height) for box in mark.boxes]
            for mark in taught
            if mark.boxes
        }
        wanted: list[Wanted] = [(key, box) for key, boxes in drawn.items() for box in boxes]
        wanted += [(m.key, None) for m in taught if m.row is None or m.row >= manifest.rows]
        found = self._bag_finder.find(index, manifest.rows, wanted)
        return [
            Lesson(
                bag=found.get((mark.key, None), mark.row),
                positive=mark.label == "yes",
                drawn=[(box, found[mark.key, box]) for box in drawn.get(mark.key, ())],
            )
            for mark in taught
        ]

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


def _marked(connection: Connection, session: Row, index: Row) -> list[Row]:
    """Examples first, then marks. A mark overrides an example of the same image.

    Within each, the order is by content, so it does not matter in which order marks were made.
    """
    in_index = (entries.c["index"] == index.key) & (entries.c.image == marks.c.image)
    query = (
        select(images.c.key, images.c.width, images.c.height)
        .add_columns(marks.c.label, marks.c.boxes, entries.c.row)
        .select_from(marks.join(images).outerjoin(entries, in_index))
        .where(marks.c.session == session.id)
        .order_by(marks.c.is_example.desc(), images.c.digest)
    )
    return list({mark.key: mark for mark in connection.execute(query)}.values())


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
