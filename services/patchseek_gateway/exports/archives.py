"""Zips of images, of crops, and of training sets. Each ends with index.csv, which lists it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import PurePosixPath

from PIL import Image

from patchseek.tables import write_table
from patchseek_gateway.exports import pixels
from patchseek_gateway.exports.coco import Coco, is_trainable
from patchseek_gateway.exports.names import Stems, safe_name
from patchseek_gateway.exports.records import Record
from patchseek_gateway.exports.sheets import COLUMNS, csv_lines, rows_of_record
from patchseek_gateway.exports.streaming import Member, blocks_of, spool
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.originals import Original

GONE = "left out: the file is gone or has changed"
NO_BOX = "left out: it is neither a match with a box nor a plain no"
PLAIN_SUFFIXES = {
    ("JPEG", "RGB"): ".jpg",
    ("JPEG", "L"): ".jpg",
    ("PNG", "RGB"): ".png",
    ("PNG", "L"): ".png",
}


class Archive:
    def __init__(self, gateway: Gateway, collection: int, name: str) -> None:
        self._gateway, self._collection, self._name = gateway, collection, name
        self._stems = Stems()
        self._index = spool()
        self._index.write(write_table(("exported", *COLUMNS, "note"), []))

    def images(self, records: Iterable[Record]) -> Iterator[Member]:
        """The originals, byte for byte."""
        for record, original in self._found(records):
            suffix = PurePosixPath(safe_name(original.path.rpartition("/")[2])).suffix
            name = self._stems.unique(f"{record.label or 'predicted'}/{original.path}") + suffix
            if (blocks := _copy_of(original)) is None:
                self._list(record, note=GONE)
                continue
            yield name, blocks
            self._list(record, [name])
        yield self._listing()

    def crops(self, records: Iterable[Record]) -> Iterator[Member]:
        for record, original in self._found(records):
            if not record.boxes:
                self._list(record, note="left out: it has no box")
            elif crops := pixels.cut_original(original, record.image, record.boxes):
                folder = record.label or "predicted"
                folder += "-unconfirmed-box" if record.label and not record.confirmed else ""
                names = [self._stems.unique(f"{folder}/{original.path}") + ".jpg" for _ in crops]
                yield from ((name, [crop]) for name, crop in zip(names, crops, strict=True))
                self._list(record, names)
            else:
                self._list(record, note=GONE)
        yield self._listing()

    def yolo(self, records: Iterable[Record]) -> Iterator[Member]:
        """A label file cannot say who made a box, so its folder does."""
        for record, stem, suffix, blocks in self._upright(records):
            part, _, stem = stem.partition("/")
            yield (name := f"{part}/images/{stem}{suffix}"), blocks
            yield f"{part}/labels/{stem}.txt", [_yolo_lines(record)]
            self._list(record, [name])
        yield "data.yaml", [_yolo_settings(self._name)]
        yield self._listing()

    def coco(self, records: Iterable[Record]) -> Iterator[Member]:
        writer = Coco(self._name)
        for record, stem, suffix, blocks in self._upright(records):
            yield (name := f"images/{stem}{suffix}"), blocks
            writer.add(record, stem + suffix, 1)
            self._list(record, [name])
        yield "annotations.json", writer.blocks()
        yield self._listing()

    def _upright(
        self, records: Iterable[Record]
    ) -> Iterator[tuple[Record, str, str, Iterable[bytes]]]:
        """Files in which every reader sees the same pixels, whether it heeds EXIF or not."""
        for record, original in self._found(records):
            if not is_trainable(record):
                self._list(record, note=NO_BOX)
                continue
            suffix = _plain_suffix(original) if record.image.orientation == 1 else None
            whole = [[0, 0, record.image.width, record.image.height]]
            blocks = (
                _copy_of(original) if suffix else pixels.cut_original(original, record.image, whole)
            )
            if blocks is None:
                self._list(record, note=GONE)
                continue
            part = "confirmed" if record.confirmed else "unconfirmed-box"
            # Trainers find labels by replacing the last "/images/" of a path, so paths are flat.
            flat = (record.path or original.path).replace("/", "_")
            stem = self._stems.unique(f"{part if record.label else 'predicted'}/{flat}")
            yield record, stem, suffix or ".jpg", blocks

    def _found(self, records: Iterable[Record]) -> Iterator[tuple[Record, Original]]:
        for record in records:
            if original := pixels.find_original(self._gateway, record.image, self._collection):
                yield record, original
            else:
                self._list(record, note=GONE)

    def _list(self, record: Record, names: Sequence[str] = (), note: str = "") -> None:
        listed = zip(cycle(names or [""]), rows_of_record(record))
        self._index.write(csv_lines([[name, *row, note] for name, row in listed]))

    def _listing(self) -> Member:
        return "index.csv", blocks_of(self._index)


def _copy_of(original: Original) -> Iterator[bytes] | None:
    try:
        return blocks_of(original.local.open("rb"))
    except OSError:
        return None


def _plain_suffix(original: Original) -> str | None:
    """None for a kind of file that training tools cannot open, or would show otherwise."""
    try:
        with Image.open(original.local, formats=["JPEG", "PNG"]) as opened:
            return PLAIN_SUFFIXES.get((opened.format or "", opened.mode))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _yolo_lines(record: Record) -> bytes:
    width, height = record.image.width, record.image.height
    return "".join(
        f"0 {(x0 + x1) / 2 / width:.6f} {(y0 + y1) / 2 / height:.6f} "
        f"{(x1 - x0) / width:.6f} {(y1 - y0) / height:.6f}\n"
        for x0, y0, x1, y1 in record.boxes
    ).encode()


def _yolo_settings(name: str) -> bytes:
    quoted = json.dumps("".join(filter(str.isprintable, name)), ensure_ascii=False)
    return (
        "# To train on the model's boxes too, add unconfirmed-box/images or predicted/images.\n"
        "# Set some images aside for val before you trust its figures.\n"
        f"train: [confirmed/images]\nval: [confirmed/images]\nnames:\n  0: {quoted}\n"
    ).encode()
