"""What an export holds, image by image and a few hundred at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Row, select

from patchseek_gateway.browsing import Filters, describe_images, images_at, images_with, rows_of
from patchseek_gateway.catalogue.tables import marks
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.refusals import NotFound
from patchseek_gateway.searching.rankings import Pinned

CHUNK = 500


@dataclass(frozen=True)
class Record:
    """A prediction has a rank and a score, and never a label. `path` is None without a file."""

    image: Row
    path: str | None
    source: Literal["example", "mark", "prediction"]
    label: str | None
    boxes: list[list[float]]
    confirmed: bool
    rank: int | None = None
    score: float | None = None

    @property
    def has_match(self) -> bool:
        return self.label in ("yes", None)

    @property
    def is_empty(self) -> bool:
        """A no with boxes rejects those regions, and says nothing of the rest."""
        return self.label == "no" and not self.boxes


def marked_records(
    gateway: Gateway, session: Row, filters: Filters, boxes_from: Pinned | None
) -> Iterator[Record]:
    """Examples and marks. With `boxes_from`, a yes that has no drawn box gets the model's."""
    query = (
        select(marks)
        .where(marks.c.session == session.id, *filters.conditions(session.collection, marks))
        .order_by(marks.c.is_example.desc(), marks.c.round, marks.c.position)
    )
    with gateway.database.reading() as connection:
        listed = list({mark.image: mark for mark in connection.execute(query)}.values())
    for start in range(0, len(listed), CHUNK):
        chunk = listed[start : start + CHUNK]
        with gateway.database.reading() as connection:
            rows = images_with(connection, [mark.image for mark in chunk])
            described = describe_images(connection, rows, session.collection)
        records = [
            Record(
                image,
                next(iter(item["paths"]), None),
                "example" if mark.is_example else "mark",
                mark.label,
                mark.boxes or [],
                confirmed=True,
            )
            for mark, image, item in zip(chunk, rows, described, strict=True)
        ]
        yield from _with_found_boxes(gateway, boxes_from, records) if boxes_from else records


def _with_found_boxes(gateway: Gateway, pinned: Pinned, records: list[Record]) -> Iterator[Record]:
    bare = [record.image.key for record in records if record.has_match and not record.boxes]
    with gateway.database.reading() as connection:
        rows = rows_of(connection, pinned.index.key, bare)
    rows = {key: row for key, row in rows.items() if row < pinned.ranking.manifest.rows}
    gateway.rankings.keep(pinned)
    found = dict(zip(rows, gateway.results.at(pinned, list(rows.values())), strict=True))
    for record in records:
        if record.image.key in bare:
            match = found.get(record.image.key)
            with suppress(NotFound):  # An upload whose pixels are lost stays without a box.
                match = match or gateway.results.match(pinned, record.image)
            record = replace(record, boxes=[match["box"]] if match else [], confirmed=False)
        yield record


def predicted_records(gateway: Gateway, pinned: Pinned, top: int) -> Iterator[Record]:
    for start in range(0, top, CHUNK):
        gateway.rankings.keep(pinned)
        rows = gateway.results.order(pinned, start, min(CHUNK, top - start))[0].tolist()
        if not rows:
            return
        with gateway.database.reading() as connection:
            ranked = images_at(connection, pinned.index.key, rows)
        results = zip(ranked, gateway.results.at(pinned, rows), strict=True)
        for rank, (image, item) in enumerate(results, start + 1):
            path = next(iter(item["paths"]), None)
            yield Record(image, path, "prediction", None, [item["box"]], False, rank, item["score"])
