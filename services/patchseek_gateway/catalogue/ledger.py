"""The rules that tie files, images and index entries together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, case, exists, literal, literal_column, select, update
from sqlalchemy.dialects.sqlite import insert

from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.paths import folded, shown
from patchseek_gateway.catalogue.tables import entries, files, images, indexes

ID_LENGTH = 32


@dataclass(frozen=True)
class FoundFile:
    """It has a digest, or else a problem and a reason. Without a stamp it is read on every scan."""

    path: bytes
    stamp: str | None
    digest: str | None = None
    problem: str | None = None
    reason: str | None = None


def image_keys(connection: Connection, digests: list[str]) -> dict[str, int]:
    """The key of each content, which is added if it is new."""
    if not digests:
        return {}
    new = [{"id": digest[:ID_LENGTH], "digest": digest} for digest in digests]
    connection.execute(insert(images).on_conflict_do_nothing(), new)
    found = select(images.c.digest, images.c.key).where(among(images.c.digest, digests))
    return {row.digest: row.key for row in connection.execute(found)}


def record_files(
    connection: Connection, collection: int, found: Sequence[FoundFile], uploaded: bool = False
) -> None:
    keys = image_keys(connection, [file.digest for file in found if file.digest])
    replaced = connection.scalars(
        select(files.c.image).where(
            files.c.collection == collection, files.c.path.in_([file.path for file in found])
        )
    ).all()
    statement = insert(files)
    new, has_changed = statement.excluded, files.c.image.is_distinct_from(statement.excluded.image)
    was_read = select(images.c.pixel_digest.is_not(None)).where(
        images.c.key == literal_column("files.image")
    )
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["collection", "path", "uploaded"],
            set_={name: new[name] for name in ("stamp", "image", "problem", "reason")}
            | {
                "fresh": files.c.fresh | has_changed,
                # A half-written file in between must not hide the picture that was there.
                "previous": case(
                    (has_changed & was_read.scalar_subquery(), files.c.image),
                    else_=files.c.previous,
                ),
            },
        ),
        [
            {
                "collection": collection,
                "path": file.path,
                "uploaded": uploaded,
                "folded": folded(shown(file.path)),
                "stamp": file.stamp,
                "image": keys.get(file.digest or ""),
                "problem": file.problem,
                "reason": file.reason,
                "fresh": not uploaded,
            }
            for file in found
        ],
    )
    update_entries(connection, collection, [*keys.values(), *filter(None, replaced)])


def forget_files(connection: Connection, collection: int, keys: list[int]) -> None:
    gone = files.delete().where(among(files.c.key, keys)).returning(files.c.image)
    update_entries(connection, collection, list(filter(None, connection.scalars(gone))))


def update_entries(connection: Connection, collection: int, changed: list[int] | None) -> None:
    """Queue the images that gained a file, and hide those that lost their last. None is all."""
    for index in connection.scalars(
        select(indexes.c.key).where(indexes.c.collection == collection)
    ).all():
        # "+ 0" stops SQLite from walking the whole collection to find a few images.
        in_collection = files.c.collection + 0 == collection
        filed = select(literal(index), files.c.image).where(in_collection, files.c.image > 0)
        presence = update(entries).where(entries.c["index"] == index)
        if changed is not None:
            filed = filed.where(among(files.c.image, changed))
            presence = presence.where(among(entries.c.image, changed))
        connection.execute(
            insert(entries).from_select(["index", "image"], filed).on_conflict_do_nothing()
        )
        has_file = exists().where(files.c.image == entries.c.image, in_collection)
        connection.execute(presence.where(entries.c.present != has_file).values(present=has_file))
