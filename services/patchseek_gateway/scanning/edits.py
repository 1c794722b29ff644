"""Carries marks over to a file whose tags were edited: new bytes, and the same pixels."""

from __future__ import annotations

from functools import cache

from sqlalchemy import (
    Connection,
    Row,
    Select,
    Update,
    bindparam,
    exists,
    false,
    func,
    select,
    true,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.tables import files, images, marks
from patchseek_gateway.sampling.samples import replace_images

# Per EXIF orientation: whether showing it swaps the axes, then mirrors x, then mirrors y.
_TURNS = {1: "", 2: "x", 3: "xy", 4: "y", 5: "s", 6: "sx", 7: "sxy", 8: "sy"}


def settle_edits(connection: Connection, collection: int, among_images: list[int] | None) -> None:
    """Call it between scans, when it is known which files are gone."""
    pairs, settle = _statements(among_images is not None)
    given = {"of": collection} | ({} if among_images is None else {"keys": among_images})
    settled: set[int] = set()
    successors: dict[int, int] = {}
    for old_key, new_key, orphaned in connection.execute(pairs, given).all():
        if settled.isdisjoint((old_key, new_key)):
            settled |= {old_key, new_key} if orphaned else {new_key}
            if _succeed(connection, old_key, new_key, orphaned):
                successors[old_key] = new_key
    if successors:
        replace_images(connection, successors)
    connection.execute(settle, given)


@cache
def _statements(for_some: bool) -> tuple[Select, Update]:
    """One finds each edited file's old and new image, and the other marks all as settled."""
    was_read = exists().where(images.c.key == files.c.image, images.c.pixel_digest.is_not(None))
    due = [files.c.collection + 0 == bindparam("of"), files.c.fresh == true(), was_read]
    if for_some:
        due.append(among(files.c.image, "keys"))
    new, old, other = images.alias(), images.alias(), files.alias()
    is_orphan = ~exists().where(other.c.image == old.c.key) & old.c.upload_name.is_(None)
    pairs = (
        select(old.c.key, new.c.key, is_orphan)
        .select_from(files)
        .join(new, new.c.key == files.c.image)
        .join(old, (old.c.pixel_digest == new.c.pixel_digest) & (old.c.key != new.c.key))
        .where(*due, (old.c.key == files.c.previous) | is_orphan)
        # The image that this path held last has the first claim.
        .order_by(old.c.key.is_distinct_from(files.c.previous), old.c.key.desc())
    )
    return pairs, update(files).where(*due).values(fresh=False, previous=None)


def _succeed(connection: Connection, old_key: int, new_key: int, orphaned: bool) -> bool:
    """Whether the new image has taken the old one's place."""
    old, new = (
        connection.execute(select(images).where(images.c.key == key)).one()
        for key in (old_key, new_key)
    )
    # An image that is already known elsewhere keeps its own id.
    copies = select(func.count()).where(files.c.image == new_key, files.c.fresh == false())
    takes_over = orphaned and not connection.scalar(copies)
    for mark in connection.execute(select(marks).where(marks.c.image == old_key)).mappings().all():
        boxes = mark["boxes"] and [turn_box(box, old, new) for box in mark["boxes"]]
        carried = {**mark, "image": new_key, "boxes": boxes}
        connection.execute(insert(marks).values(carried).on_conflict_do_nothing())
    if takes_over:
        connection.execute(marks.delete().where(marks.c.image == old_key))
        for key, public_id in ((old_key, ""), (new_key, old.id), (old_key, new.id)):
            connection.execute(update(images).where(images.c.key == key).values(id=public_id))
    return takes_over


def turn_box(box: list[float], old: Row, new: Row) -> list[float]:
    """The same part of the picture, after its orientation tag has changed."""
    if old.orientation == new.orientation:
        return box
    corners = [(box[0] / old.width, box[1] / old.height), (box[2] / old.width, box[3] / old.height)]
    for step in _TURNS[old.orientation][::-1] + _TURNS[new.orientation]:
        corners = [{"s": (y, x), "x": (1 - x, y), "y": (x, 1 - y)}[step] for x, y in corners]
    xs, ys = (sorted(values) for values in zip(*corners, strict=True))
    scaled = [xs[0] * new.width, ys[0] * new.height, xs[1] * new.width, ys[1] * new.height]
    return [round(value, 2) for value in scaled]
