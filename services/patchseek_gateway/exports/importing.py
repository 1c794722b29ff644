"""Marks from a CSV file. Rows without a label, such as exported predictions, are passed over."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import Connection, Row, func, select

from patchseek import tables
from patchseek.errors import PatchseekError
from patchseek_gateway.browsing import FILE_NAME
from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.paths import folded, shown
from patchseek_gateway.catalogue.tables import files, images, marks
from patchseek_gateway.exports.sheets import CORNERS
from patchseek_gateway.library import collection_by_key
from patchseek_gateway.limits import MAX_BOXES, MAX_MARKS, MAX_TABLE_LINES
from patchseek_gateway.refusals import Invalid, TooLarge
from patchseek_gateway.searching.marks import Mark, fitted_box

OPTIONAL_COLUMNS = ("file", "image", *CORNERS, "box_confirmed")
WORDS = {"yes": "yes y true 1", "no": "no n false 0", "unsure": "unsure maybe ?"}
LABELS = {word: label for label, words in WORDS.items() for word in words.split()}
# Cells come trimmed, though a name may begin or end with these.
BLANKS = " \t\r\n"


def read_rows(content: bytes, source: str) -> tuple[list[tables.Row], int]:
    """The rows that have a label, and how many have none."""
    # A row takes far more memory than its line, so the size in bytes is not limit enough.
    if content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n") > MAX_TABLE_LINES:
        raise TooLarge(f"it may have at most {MAX_TABLE_LINES:,} lines: split it", "file")
    rows = tables.read_table(content, ["label"], source, OPTIONAL_COLUMNS)
    if rows and not any("file" in row.cells or "image" in row.cells for row in rows):
        raise PatchseekError(f"{source} needs a column called file or image")
    labelled = [row for row in rows if row["label"]]
    if len({(row["file"], row["image"]) for row in labelled}) > MAX_MARKS:
        raise TooLarge(f"it may mark at most {MAX_MARKS:,} images: split it", "file")
    return labelled, len(rows) - len(labelled)


def marks_of(connection: Connection, session: Row, rows: list[tables.Row]) -> list[Mark]:
    """The marks that these rows add or change. A row without a box keeps the drawn ones."""
    finder = ImageFinder(connection, collection_by_key(connection, session.collection), rows)
    read: dict[int, Mark] = {}
    lines: dict[int, int] = {}
    for row in rows:
        image, label = finder.image_of(row), _word(row, "label")
        mark = read.setdefault(image.key, Mark(image.id, label))
        if lines.setdefault(image.key, row.line) != row.line and mark.label != label:
            raise row.error(f"the same picture is marked {mark.label} on line {lines[image.key]}")
        if (box := _box(row, image)) and box not in mark.boxes:
            if len(mark.boxes) == MAX_BOXES:
                raise row.error(f"an image may have {MAX_BOXES} boxes")
            read[image.key] = replace(mark, boxes=[*mark.boxes, box])
    mine = select(marks).where(marks.c.session == session.id).order_by(marks.c.is_example.desc())
    for key, old in {old.image: old for old in connection.execute(mine)}.items():
        new = read.get(key)
        if new and new.label == old.label and (not new.boxes or new.boxes == old.boxes):
            del read[key]
    return list(read.values())


def _word(row: tables.Row, column: str) -> str:
    if (label := LABELS.get(row[column].casefold())) is None:
        raise row.error(f"write {column} as yes, no or unsure, not {row[column]!r}")
    return label


def _box(row: tables.Row, image: Row) -> list[float] | None:
    """Labelling an exported prediction does not confirm the model's box."""
    if not any(row[corner] for corner in CORNERS):
        return None
    if row["box_confirmed"] and _word(row, "box_confirmed") != "yes":
        return None
    try:
        return fitted_box([row.number(corner) for corner in CORNERS], image, "the box")
    except Invalid as fault:
        raise row.error(str(fault)) from None


class ImageFinder:
    """Takes an id, a path within the collection, a full path, or a file name that is unique."""

    def __init__(self, connection: Connection, collection: Row, rows: list[tables.Row]) -> None:
        self._root = shown(collection.folder).rstrip("/") + "/"
        is_read = images.c.width.is_not(None)
        named = select(images).where(is_read, among(images.c.id, [row["image"] for row in rows]))
        self._by_id = {image.id: image for image in connection.execute(named)}
        spellings = [folded(path) for row in rows for path in self._spellings(row)]
        listed = (
            select(images, files.c.path, files.c.folded, FILE_NAME.label("name"))
            .join(files, files.c.image == images.c.key)
            .where(files.c.collection == collection.key, is_read)
            .where(
                among(func.trim(files.c.folded, BLANKS), spellings) | among(FILE_NAME, spellings)
            )
        )
        self._by_path: dict[str, list[Row]] = defaultdict(list)
        self._by_name: dict[str, list[Row]] = defaultdict(list)
        for image in connection.execute(listed):
            self._by_path[image.folded.strip(BLANKS)].append(image)
            self._by_name[image.name].append(image)

    def image_of(self, row: tables.Row) -> Row:
        by_id, (at_path, named) = self._by_id.get(row["image"]), self._candidates(row)
        if by_id is not None:
            if row["file"] and at_path and by_id.key not in {image.key for image in at_path}:
                raise row.error(f"{row['file']!r} is not the image {by_id.id}: clear either cell")
            return by_id
        given = row["file"] or row["image"]
        exact = [image for image in at_path if shown(image.path) in self._spellings(row)]
        found = exact or at_path or named
        if not found:
            raise row.error(f"the collection has no indexed image {given!r}")
        if other := next((image for image in found if image.key != found[0].key), None):
            both = " or ".join(repr(shown(image.path)) for image in (found[0], other))
            raise row.error(f"{given!r} could be {both}: give its exact path")
        return found[0]

    def _candidates(self, row: tables.Row) -> tuple[list[Row], list[Row]]:
        paths = [folded(path) for path in self._spellings(row)]
        at_path = next((self._by_path[path] for path in paths if path in self._by_path), [])
        return at_path, self._by_name.get(paths[0], [])

    def _spellings(self, row: tables.Row) -> list[str]:
        given = row["file"] or row["image"]
        return [
            path.removeprefix(self._root).removeprefix("./")
            for path in (given, given.replace("\\", "/"))
        ]
