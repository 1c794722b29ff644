"""Checks the catalogue against the blobs, and clears the way for rebuilding what is damaged."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sqlalchemy import Connection, Row, select, update

from patchseek.blobs import map_arrays, map_bags
from patchseek.errors import PatchseekError
from patchseek.store import FolderStore, Store, preview_key
from patchseek_gateway.catalogue.database import Database, among
from patchseek_gateway.catalogue.tables import (
    entries,
    files,
    images,
    indexes,
    loose_bags,
    preparations,
    shards,
)
from patchseek_gateway.indexing.indexer import has_queued
from patchseek_gateway.indexing.sweeper import unreferenced_blobs
from patchseek_gateway.originals import Originals

JPEG_END = b"\xff\xd9"
# What reading a missing, short or overwritten blob raises.
DAMAGE = (
    FileNotFoundError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    IndexError,
    MemoryError,
    OverflowError,
)


@dataclass
class Findings:
    shards: list[Row] = field(default_factory=list)
    blobs: list[str] = field(default_factory=list)
    # The keys of the lost ones, by image id.
    previews: dict[str, list[str]] = field(default_factory=dict)
    uploads: list[str] = field(default_factory=list)
    # No fault, but what an interrupted repair or a restored backup leaves.
    has_waiting: bool = False

    def faults(self) -> list[str]:
        counts = {
            "images whose bags are missing or damaged": sum(shard.rows for shard in self.shards),
            "prepared indexes or described boxes that are missing or damaged": len(self.blobs),
            "images with a missing or damaged preview": len(self.previews),
            "missing uploads, which only a backup can bring back": len(self.uploads),
        }
        return [f"{what} ({count:,})" for what, count in counts.items() if count]


def audit(database: Database, store: Store, originals: Originals) -> Findings:
    findings = Findings()
    with database.reading() as connection:
        if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
            raise PatchseekError(f"{database.file} is damaged, so restore a backup: {verdict}")
        ordered = select(shards).order_by(shards.c["index"], shards.c.first_row)
        findings.shards = [
            shard
            for shard in connection.execute(ordered)
            if not _is_sound(partial(_holds_bags, store, shard.blob, shard.rows))
        ]
        findings.blobs = [
            key
            for table in (preparations, loose_bags)
            for key in set(connection.scalars(select(table.c.blob)))
            if not _is_sound(partial(map_arrays, store, key))
        ]
        findings.has_waiting = any(
            has_queued(connection, key) for key in connection.scalars(select(indexes.c.key)).all()
        )
        previews = set(store.keys("previews"))
        has_file = select(files.c.key).where(files.c.image == images.c.key).exists()
        in_use = has_file | images.c.upload_name.is_not(None)
        for image in connection.execute(select(images).where(images.c.width > 0, in_use)):
            if image.upload_name and not originals.upload_file(image.digest).exists():
                findings.uploads.append(image.upload_name)
            keys = (preview_key(image.digest, size) for size in ("thumbnail", "preview"))
            if lost := [key for key in keys if key not in previews or _is_cut_short(store, key)]:
                findings.previews[image.id] = lost
    return findings


def _is_cut_short(store: Store, key: str) -> bool:
    """Previews are not flushed, so a power cut can leave one so. S3 keeps only whole objects."""
    if not isinstance(store, FolderStore):
        return False
    try:
        with store.local_path(key).open("rb") as file:
            file.seek(-len(JPEG_END), os.SEEK_END)
            return file.read() != JPEG_END
    except OSError:
        return True


def _is_sound(check: Callable[[], object]) -> bool:
    try:
        return check() is not False
    except DAMAGE:
        return False


def _holds_bags(store: Store, key: str, rows: int) -> bool:
    bags = map_bags(store, key)
    is_whole = len(bags) == rows and bags.offsets[-1] == len(bags.instances)
    return bool(is_whole and (np.diff(bags.offsets) > 0).all() and np.isfinite(bags.whole).all())


def discard_damage(database: Database, store: Store, findings: Findings) -> None:
    """The next gateway then finds the images queued. No gateway may be running."""
    with database.writing() as connection:
        for shard in reversed(findings.shards):
            _requeue_shard(connection, shard)
        for table in (preparations, loose_bags):
            connection.execute(table.delete().where(among(table.c.blob, findings.blobs)))
    for key in unreferenced_blobs(database, store).union(*findings.previews.values()):
        store.delete(key)


def _requeue_shard(connection: Connection, shard: Row) -> None:
    index, end = shard._mapping["index"], shard.first_row + shard.rows
    its_entries = update(entries).where(entries.c["index"] == index)
    lost = its_entries.where(entries.c.row.between(shard.first_row, end - 1))
    connection.execute(lost.values(state="queued", row=None))
    its_shards = shards.c["index"] == index
    connection.execute(shards.delete().where(its_shards, shards.c.first_row == shard.first_row))
    # Later rows close the gap, by way of negative numbers since each must stay unique meanwhile.
    for change, row in (
        (its_entries, entries.c.row),
        (update(shards).where(its_shards), shards.c.first_row),
    ):
        connection.execute(change.where(row >= end).values({row: -row}))
        connection.execute(change.where(row < 0).values({row: -row - shard.rows}))
    this_index = update(indexes).where(indexes.c.key == index)
    connection.execute(this_index.values(rows=indexes.c.rows - shard.rows))
    connection.execute(preparations.delete().where(preparations.c["index"] == index))
