"""Concepts in the catalogue. The store holds only a copy of their bags, for the workers."""

from __future__ import annotations

import itertools
import secrets
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Connection, Row, exists, false, select, update

from patchseek.bags import Bag, BagSet
from patchseek.blobs import map_bags, write_bags
from patchseek.contract import shape_of
from patchseek.index import Index
from patchseek.messages import BagRef, Lesson
from patchseek.store import Store
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import collections, concepts, indexes, sessions
from patchseek_gateway.concepts import files
from patchseek_gateway.library import indexes_of
from patchseek_gateway.limits import MAX_CONCEPT_BYTES
from patchseek_gateway.plugins import generator_of
from patchseek_gateway.refusals import Conflict, NotFound, TooLarge

WITHOUT_CONTENT = select(*(column for column in concepts.c if column.name != "content"))


def find_concept(connection: Connection, concept_id: str, even_deleted: bool = False) -> Row:
    concept = connection.execute(WITHOUT_CONTENT.where(concepts.c.id == concept_id)).first()
    if concept is None or not (concept.listed or even_deleted):
        raise NotFound(f"no concept has the id {concept_id!r}", "concept")
    return concept


def content_of(connection: Connection, concept_id: str) -> bytes:
    query = select(concepts.c.content).where(concepts.c.id == concept_id)
    if (content := connection.scalar(query)) is None:
        raise NotFound(f"no concept has the id {concept_id!r}", "concept")
    return content


def index_for(connection: Connection, collection: Row, concept: Row) -> Row:
    """The collection's index whose bags can be compared with the concept's."""
    summary, built = concept.summary, indexes_of(connection, collection)
    name, options = summary["generator"], summary["generator_options"]
    for index in built:
        if index.fingerprint == summary["fingerprint"]:
            if index.shape not in (None, summary["shape"]):
                raise Conflict(f"it has {summary['shape']}, and the index {index.shape}", "concept")
            return index
    if any((index.generator, index.options) == (name, options) for index in built):
        raise Conflict(
            f"it was made with another version or model of the generator {name!r}: "
            "save it again from the session that it came from",
            "concept",
        )
    raise Conflict(
        f"it needs an index of the generator {name!r} with the options {options}, which "
        f"collection {collection.name!r} lacks: "
        f"build one with POST /api/v1/collections/{collection.name}/indexes",
        "concept",
    )


def describe_concept(connection: Connection, concept: Row) -> dict[str, Any]:
    fitting = (
        select(collections.c.name)
        .join(indexes)
        .where(indexes.c.fingerprint == concept.summary["fingerprint"])
        .order_by(collections.c.name)
    )
    return concept._asdict() | concept.summary | {"collections": list(connection.scalars(fitting))}


def _blob_of(concept_id: str) -> str:
    return f"concepts/{concept_id}"


class Concepts:
    def __init__(self, database: Database, store: Store) -> None:
        self._database, self._store = database, store
        self._lock = threading.Lock()
        self._lessons: LRUCache[str, dict[str, Lesson]] = LRUCache(16)

    def save(
        self, name: str, session: Row, index: Row, stored: Index, lessons: dict[str, Lesson]
    ) -> Row:
        if len(lessons) > files.MOST_IMAGES:
            raise TooLarge(f"a concept may hold {files.MOST_IMAGES:,} marked images")
        shard = cache(lambda key: map_bags(self._store, key))

        def bag_at(place: BagRef) -> BagSet:
            if isinstance(place, int):
                return stored.take([place])
            return shard(place[0]).between(place[1], place[1] + 1)

        taught: list[files.Taught] = []
        parts: list[BagSet] = []
        for image, lesson in lessons.items():
            boxes = [box for box, _ in lesson.drawn]
            label: Any = "yes" if lesson.positive else "no"
            taught.append(files.Taught(image=image, label=label, boxes=boxes))
            parts += map(bag_at, [lesson.bag, *(place for _, place in lesson.drawn)])
        header = files.Header(
            name=name,
            generator=generator_of(index),
            learner=session.learner,
            learner_options=session.learner_options,
            images=taught,
        )
        return self.add(files.write_concept(header, BagSet.join(parts)))

    def add(self, content: bytes) -> Row:
        if len(content) > MAX_CONCEPT_BYTES:
            raise TooLarge(f"a concept may take {MAX_CONCEPT_BYTES // 2**20} MiB")
        header, bags = files.read_concept(content)
        new = concepts.insert().values(
            id=secrets.token_hex(8),
            name=header.name,
            created=time.time(),
            summary=_summary(header, bags[0], len(content)),
            content=content,
        )
        with self._database.writing() as connection:
            added = connection.execute(new.returning(concepts.c.id)).scalar_one()
            return find_concept(connection, added)

    def delete(self, concept_id: str) -> None:
        with self._database.writing() as connection:
            this = concepts.c.id == find_concept(connection, concept_id).id
            connection.execute(update(concepts).where(this).values(listed=False))
        self.purge()

    def purge(self) -> None:
        """Remove the deleted concepts that no session uses."""
        is_used = exists().where(sessions.c.concept == concepts.c.id)
        unused = concepts.delete().where(concepts.c.listed == false(), ~is_used)
        with self._database.writing() as connection:
            gone = connection.scalars(unused.returning(concepts.c.id)).all()
        for concept_id in gone:
            with suppress(OSError):  # It is only a copy.
                self._store.delete(_blob_of(concept_id))

    def lessons(self, concept_id: str) -> dict[str, Lesson]:
        """By image id. Their bags are in the store when this returns."""
        blob = _blob_of(concept_id)
        with self._lock:
            if concept_id not in self._lessons or not self._store.has(blob):
                with self._database.reading() as connection:
                    header, bags = files.read_concept(content_of(connection, concept_id))
                write_bags(self._store, blob, bags)
                place = itertools.count()
                self._lessons[concept_id] = {
                    one.image: Lesson(
                        bag=(blob, next(place)),
                        positive=one.label == "yes",
                        drawn=[(box, (blob, next(place))) for box in one.boxes],
                    )
                    for one in header.images
                }
            return dict(self._lessons[concept_id])


def _summary(header: files.Header, bag: Bag, size: int) -> dict[str, Any]:
    return {
        "generator": header.generator.name,
        "generator_version": header.generator.version,
        "generator_options": header.generator.options,
        "fingerprint": header.generator.fingerprint,
        "shape": shape_of(bag),
        "learner": header.learner,
        "learner_options": header.learner_options,
        "counts": Counter(image.label for image in header.images),
        "bytes": size,
    }
