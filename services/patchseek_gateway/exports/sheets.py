"""Records as CSV: a row per box, or one for an image that has none."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice

from patchseek.tables import write_table
from patchseek_gateway.exports.records import CHUNK, Record

CORNERS = ("x0", "y0", "x1", "y1")
COLUMNS = ("file", "label", "source", "rank", "score", *CORNERS, "box_confirmed", "image")


def rows_of_record(record: Record) -> Iterator[list[object]]:
    score = None if record.score is None else float(f"{record.score:.7g}")
    head = [record.path, record.label, record.source, record.rank, score]
    boxes: list[list[object]] = [
        [*box, "yes" if record.confirmed else "no"] for box in record.boxes
    ]
    for cells in boxes or [[None] * 5]:
        yield [*head, *cells, record.image.id]


def csv_lines(rows: list[list[object]]) -> bytes:
    """Rows that follow a header."""
    return write_table(rows[0], rows[1:]).removeprefix(codecs.BOM_UTF8)  # type: ignore[arg-type]


def write_csv(records: Iterable[Record]) -> Iterator[bytes]:
    rows = (row for record in records for row in rows_of_record(record))
    yield write_table(COLUMNS, islice(rows, CHUNK))
    while chunk := list(islice(rows, CHUNK)):
        yield csv_lines(chunk)
