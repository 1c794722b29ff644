"""Collections and their indexes."""

from __future__ import annotations

import itertools
import os
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from patchseek.generator import Generator
from patchseek_gateway.catalogue.ledger import update_entries
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.catalogue.tables import (
    collections,
    concepts,
    entries,
    files,
    images,
    indexes,
)
from patchseek_gateway.plugins import spec_of
from patchseek_gateway.refusals import Conflict, NotFound
from patchseek_gateway.scanning.walking import examine, is_litter

# How many of a lost collection's files are looked for in a new folder.
MOVE_SAMPLE = 16

_COLLECTION = select(collections).where(collections.c.key == bindparam("key"))
_INDEXES = (
    select(indexes)
    .where(indexes.c.collection == bindparam("key"))
    .order_by(indexes.c.key != bindparam("default"), indexes.c.key.desc())
)


def find_collection(connection: Connection, name: str, field: str | None = None) -> Row:
    found = connection.execute(select(collections).where(collections.c.name == name)).first()
    if found is None:
        raise NotFound(f"no collection is called {name!r}", field)
    return found


def collection_by_key(connection: Connection, key: int) -> Row:
    return connection.execute(_COLLECTION, {"key": key}).one()


def adopt_folder(connection: Connection, folder: bytes, name: str | None = None) -> Row:
    """The folder's collection: the one it had, the one that has moved there, or a new one."""
    known = connection.execute(select(collections)).all()
    key = next((row.key for row in known if row.folder == folder), None)
    if key is None:
        key = next((row.key for row in known if _has_moved_to(connection, row, folder)), None)
    if key is None:
        taken = {row.name for row in known}
        if name in taken:
            raise Conflict("another collection has this name", "name")
        new = collections.insert().values(name=name or _free_name(folder, taken), folder=folder)
        key = connection.execute(new.returning(collections.c.key)).scalar_one()
    connection.execute(update(collections).where(collections.c.key == key).values(folder=folder))
    return collection_by_key(connection, key)


def _has_moved_to(connection: Connection, collection: Row, folder: bytes) -> bool:
    sample = (
        select(files.c.path, images.c.digest)
        .join(images, images.c.key == files.c.image)
        .where(files.c.collection == collection.key, ~files.c.uploaded)
        .order_by(images.c.digest)
        .limit(MOVE_SAMPLE)
    )
    try:
        with os.scandir(collection.folder) as listing:
            if any(not is_litter(child.name) for child in listing):
                return False
    except OSError:
        pass
    rows = connection.execute(sample).all()
    found = sum(
        os.path.isfile(folder + b"/" + row.path)  # noqa: PTH113
        and examine(folder, row.path, None).digest == row.digest
        for row in rows
    )
    return found > 0 and 2 * found >= len(rows)


def _free_name(folder: bytes, taken: set[str]) -> str:
    letters = unicodedata.normalize("NFKD", shown(folder.rpartition(b"/")[2]))
    words = re.findall(r"[a-z0-9]+", letters.encode("ascii", "ignore").decode().lower())
    stem = "-".join(words)[:48] or "images"
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


def indexes_of(connection: Connection, collection: Row) -> list[Row]:
    """The default one first, then the newest."""
    which = {"key": collection.key, "default": collection.default_index}
    return list(connection.execute(_INDEXES, which))


def find_index(
    connection: Connection,
    collection: Row,
    generator: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Row:
    """The generator's index; the one with these options, if there is such a one."""
    fitting = [i for i in indexes_of(connection, collection) if generator in (None, i.generator)]
    if not fitting:
        raise Conflict(
            f"collection {collection.name!r} has no index for {generator!r}: "
            f"build one with POST /api/v1/collections/{collection.name}/indexes",
            "generator",
        )
    return next((index for index in fitting if index.options == options), fitting[0])


def ensure_index(
    connection: Connection, collection: Row, generator: Generator, default: bool
) -> int:
    """It takes the place of those that another version or model made with the same options."""
    spec, listed = spec_of(generator), indexes_of(connection, collection)
    key = next((index.key for index in listed if index.fingerprint == spec.fingerprint), None)
    if key is None:
        new = indexes.insert().values(
            collection=collection.key,
            generator=spec.name,
            version=spec.version,
            options=spec.options,
            fingerprint=spec.fingerprint,
            metric=generator.metric,
        )
        key = connection.execute(new.returning(indexes.c.key)).scalar_one()
        update_entries(connection, collection.key, None)
    alike = (i.key for i in listed if (i.generator, i.options) == (spec.name, spec.options))
    outdated = [other for other in alike if other != key]
    if default or not listed or listed[0].key in outdated:
        _set_default(connection, collection, key)
    # No session can choose an outdated index, but a concept works with no other.
    needed = select(concepts.c.summary["fingerprint"].as_string())
    unneeded = indexes.c.key.in_(outdated), indexes.c.fingerprint.not_in(needed)
    connection.execute(indexes.delete().where(*unneeded))
    return key


def drop_index(connection: Connection, collection: Row, which: str) -> None:
    """`which` is an index's id, or a generator's name for all of its indexes. Marks are kept."""
    listed = indexes_of(connection, collection)
    kept = [index.key for index in listed if which not in (index.fingerprint, index.generator)]
    if len(kept) == len(listed):
        raise NotFound(f"collection {collection.name!r} has no index {which!r}")
    if not kept:
        raise Conflict("this is the collection's last index: build another one first")
    mine = indexes.c.collection == collection.key
    connection.execute(indexes.delete().where(mine, indexes.c.key.not_in(kept)))
    _set_default(connection, collection, kept[0])


def retry_failed(connection: Connection, collection: Row) -> None:
    mine = select(indexes.c.key).where(indexes.c.collection == collection.key)
    failed = update(entries).where(entries.c["index"].in_(mine), entries.c.state == "failed")
    connection.execute(failed.values(state="queued", reason=None))


def _set_default(connection: Connection, collection: Row, index: int) -> None:
    this = collections.c.key == collection.key
    connection.execute(update(collections).where(this).values(default_index=index))
