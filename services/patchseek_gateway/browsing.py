"""Looking images up, listing them, and filtering them by folder, name and date."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any
from urllib.parse import quote_from_bytes

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    bindparam,
    exists,
    func,
    select,
    true,
)

from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.paths import folded, shown
from patchseek_gateway.catalogue.tables import collections, entries, files, images
from patchseek_gateway.refusals import NotFound

ARRANGED_IMAGES = 600
# To list more than this in the order of digests, walking their index beats sorting.
SORTED_IMAGES = 20_000

_PARENT = func.rtrim(files.c.folded, func.replace(files.c.folded, "/", ""))
FILE_NAME = func.substr(files.c.folded, func.length(_PARENT) + 1)

_IMAGE = select(images).where(images.c.id == bindparam("id"))
_IMAGES_AT = (
    select(images, entries.c.row)
    .join(entries)
    .where(entries.c["index"] == bindparam("index"), among(entries.c.row, "rows"))
)
_FILES = (
    select(files.c.image, files.c.path, files.c.uploaded, files.c.collection, collections.c.folder)
    .join(collections)
    .where(among(files.c.image, "keys"))
)


@dataclass(frozen=True)
class Filters:
    """`folder` includes its subfolders. `name` is a part of the file name. Dates are inclusive."""

    folder: str | None = None
    name: str | None = None
    taken_from: datetime.date | None = None
    taken_to: datetime.date | None = None

    def conditions(self, collection: int, table: Table = entries) -> list[ColumnElement[bool]]:
        """For a query of `table`, which has a column `image`."""
        of_file, of_image = [], []
        if folder := folded(self.folder or "").strip("/"):
            of_file.append(func.instr(files.c.folded, folder + "/") == 1)
        if self.name:
            of_file.append(func.instr(FILE_NAME, folded(self.name)) > 0)
        if self.taken_from:
            of_image.append(images.c.taken >= self.taken_from.isoformat())
        if self.taken_to:
            of_image.append(images.c.taken < self.taken_to.isoformat() + "U")
        its_file = (files.c.image == table.c.image) & (files.c.collection + 0 == collection)
        return [
            exists().where(link, *tests).correlate(table)
            for link, tests in ((its_file, of_file), (images.c.key == table.c.image, of_image))
            if tests
        ]


def searchable(index: Row, filters: Filters, *columns: Any) -> Select:
    return select(*columns).where(
        entries.c["index"] == index.key,
        entries.c.state == "stored",
        entries.c.present == true(),
        *filters.conditions(index.collection),
    )


def find_image(connection: Connection, image_id: str) -> Row:
    image = connection.execute(_IMAGE, {"id": image_id}).first()
    if image is None or image.width is None:
        raise NotFound(f"no image has the id {image_id!r}")
    return image


def images_at(connection: Connection, index: int, rows: list[int]) -> list[Row]:
    """The images in these rows of an index, in the same order."""
    found = connection.execute(_IMAGES_AT, {"index": index, "rows": rows}).all()
    by_row = {image[-1]: image for image in found}
    return [by_row[row] for row in rows]


def rows_of(connection: Connection, index: int, keys: list[int]) -> dict[int, int]:
    """By image key, its row in an index, if it has one."""
    query = select(entries.c.image, entries.c.row).where(
        entries.c["index"] == index, among(entries.c.image, keys)
    )
    return {key: row for key, row in connection.execute(query) if row is not None}


def count_filed(connection: Connection, collection: int, keys: list[int]) -> int:
    """How many of these images have a file in the collection."""
    query = select(func.count(files.c.image.distinct())).where(
        among(files.c.image, keys), files.c.collection + 0 == collection
    )
    return connection.execute(query).scalar_one()


def list_images(
    connection: Connection,
    index: Row,
    filters: Filters,
    order: str,
    offset: int,
    limit: int,
    arrange: Callable[[Connection, Row, list[int]], list[int]] | None = None,
) -> dict[str, Any]:
    """`arrange` reorders the keys of the first images of the order "varied"."""
    total = connection.execute(searchable(index, filters, func.count())).scalar_one()
    query = _ordered_keys(index, filters, order, total)
    if order == "varied" and arrange and offset < ARRANGED_IMAGES:
        keys = list(connection.scalars(query.limit(max(ARRANGED_IMAGES, offset + limit))))
        keys[:ARRANGED_IMAGES] = arrange(connection, index, keys[:ARRANGED_IMAGES])
        keys = keys[offset : offset + limit]
    else:
        keys = list(connection.scalars(query.offset(offset).limit(limit)))
    page = images_with(connection, keys)
    return {"items": describe_images(connection, page, index.collection), "total": total}


def _ordered_keys(index: Row, filters: Filters, order: str, total: int) -> Select:
    """Only keys are sorted and skipped, since an image's row is long."""
    query = searchable(index, filters, entries.c.image)
    if order == "path":
        first_path = select(func.min(files.c.folded)).where(
            files.c.image == entries.c.image, files.c.collection + 0 == index.collection
        )
        query = query.order_by(first_path.scalar_subquery())
    elif order == "varied":
        # Digests fall in no pattern, so their order mixes folders and days, and stays the same.
        if total > SORTED_IMAGES:
            walked = images.alias()
            is_listed = query.where(entries.c.image == walked.c.key).exists()
            return select(walked.c.key).where(is_listed).order_by(walked.c.digest)
        query = query.join_from(entries, images).order_by(images.c.digest)
    return query.order_by(entries.c.image)


def images_with(connection: Connection, keys: list[int]) -> list[Row]:
    """The images with these keys, in the same order."""
    found = connection.execute(select(images).where(among(images.c.key, keys)))
    return list(map({image.key: image for image in found}.__getitem__, keys))


def list_folders(connection: Connection, collection: int, parent: str) -> list[dict[str, Any]]:
    """The folders right below `parent`, each with the number of images in and below it."""
    prefix = folded(parent).strip("/") + "/" if parent.strip("/") else ""
    rest = func.substr(files.c.folded, len(prefix) + 1)
    below = (
        select(func.min(files.c.path), func.count())
        .where(files.c.collection == collection, files.c.image.is_not(None))
        .where(func.instr(files.c.folded, prefix) == 1, func.instr(rest, "/") > 0)
        .group_by(func.substr(rest, 1, func.instr(rest, "/")))
    )
    depth = prefix.count("/") + 1
    return [
        {"path": "/".join(shown(path).split("/")[:depth]), "images": count}
        for path, count in connection.execute(below)
    ]


def describe_images(
    connection: Connection, rows: Sequence[Row], collection: int | None
) -> list[dict[str, Any]]:
    """Images as the API shows them, with their paths in `collection`, or else in any."""
    if not rows:
        return []
    # By position, since a row finds its columns by name only slowly.
    names = "key", "id", "upload_name", "width", "height", "taken", "camera"
    listed = list(map(itemgetter(*map(rows[0]._fields.index, names)), rows))
    filed = connection.execute(_FILES, {"keys": [key for key, *_ in listed]}).all()
    paths, locations, quoted = defaultdict(list), {}, cache(quote_from_bytes)
    for image, path, uploaded, owner, folder in sorted(map(tuple, filed)):
        if collection in (None, owner):
            paths[image].append(shown(path))
            if not uploaded and image not in locations:
                locations[image] = f"file://{quoted(folder)}/{quote_from_bytes(path)}"
    return [
        {
            "id": public_id,
            "paths": paths[key],
            "name": paths[key][0].rpartition("/")[2] if paths[key] else upload_name,
            "location": locations.get(key),
            "width": width,
            "height": height,
            "taken": taken,
            "camera": camera,
        }
        for key, public_id, upload_name, width, height, taken, camera in listed
    ]
