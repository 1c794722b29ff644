"""Finds the bag of any image or drawn box, and has it made if there is none."""

from __future__ import annotations

import json
from collections.abc import Iterable

from sqlalchemy import Connection, Row, select
from sqlalchemy.dialects.sqlite import insert

from patchseek.messages import BagRef, Box
from patchseek.store import Store, preview_key
from patchseek_gateway.browsing import rows_of
from patchseek_gateway.catalogue.database import Database, among
from patchseek_gateway.catalogue.tables import images, loose_bags, shards
from patchseek_gateway.indexing.pipeline import Item, Pipeline
from patchseek_gateway.originals import Originals
from patchseek_gateway.plugins import generator_of
from patchseek_gateway.refusals import PluginFailed, Unavailable

# An image's key, and a box in fractions or None for the whole image.
Wanted = tuple[int, Box | None]
BATCH = 8


def _box_text(box: Box | None) -> str:
    return json.dumps(box) if box else ""


class BagFinder:
    def __init__(
        self, database: Database, store: Store, pipeline: Pipeline, originals: Originals
    ) -> None:
        self._database, self._store = database, store
        self._pipeline, self._originals = pipeline, originals

    def find(self, index: Row, rows: int, wanted: Iterable[Wanted]) -> dict[Wanted, BagRef]:
        """For a version of `index` that has `rows` rows. Images without pixels are left out."""
        wanted = list(dict.fromkeys(wanted))
        if not wanted:
            return {}
        with self._database.reading() as connection:
            found = _stored_bags(connection, index, rows, [key for key, _ in wanted])
        missing = [item for item in wanted if item not in found]
        for start in range(0, len(missing), BATCH):
            found |= self._describe(index, missing[start : start + BATCH])
        return found

    def _describe(self, index: Row, wanted: list[Wanted]) -> dict[Wanted, BagRef]:
        with self._database.reading() as connection:
            query = select(images).where(among(images.c.key, [key for key, _ in wanted]))
            by_key = {image.key: image for image in connection.execute(query)}
            originals = self._originals.find(connection, by_key.values(), index.collection)
        wanted = [
            (key, box)
            for key, box in wanted
            if key in originals or self._store.has(preview_key(by_key[key].digest, "preview"))
        ]
        if not wanted:
            return {}
        items = [Item(by_key[key], originals.get(key), box) for key, box in wanted]
        with self._pipeline.job() as job:
            batch = self._pipeline.run(job, generator_of(index), items, urgent=True)
            for position, reason in batch.errors.items():
                raise PluginFailed(f"image {items[position].image.id}: {reason}")
            if len(batch.stored) < len(wanted):
                raise Unavailable("a marked file is being changed: try again")
            made = [
                {"image": key, "box": _box_text(box), "position": position}
                for position, (key, box) in enumerate(wanted)
            ]
            statement = insert(loose_bags).values(fingerprint=index.fingerprint, blob=batch.shard)
            with self._database.writing() as connection:
                connection.execute(statement.on_conflict_do_nothing(), made)
                # Another request may have made the same bags first, and only those are kept.
                kept = _stored_bags(connection, index, 0, list(by_key))
        return {item: kept[item] for item in wanted}


def _stored_bags(
    connection: Connection, index: Row, rows: int, keys: list[int]
) -> dict[Wanted, BagRef]:
    loose = select(loose_bags).where(
        loose_bags.c.fingerprint == index.fingerprint, among(loose_bags.c.image, keys)
    )
    found: dict[Wanted, BagRef] = {
        (bag.image, tuple(json.loads(bag.box)) if bag.box else None): (bag.blob, bag.position)
        for bag in connection.execute(loose)
    }
    for key, row in rows_of(connection, index.key, keys).items():
        found[key, None] = row if row < rows else _place_of(connection, index, row)
    return found


def _place_of(connection: Connection, index: Row, row: int) -> tuple[str, int]:
    shard = connection.execute(
        select(shards)
        .where(shards.c["index"] == index.key, shards.c.first_row <= row)
        .order_by(shards.c.first_row.desc())
        .limit(1)
    ).one()
    return shard.blob, row - shard.first_row
