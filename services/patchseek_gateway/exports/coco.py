"""Records as a COCO detection file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from patchseek_gateway.exports.records import CHUNK, Record
from patchseek_gateway.exports.streaming import blocks_of, spool

# Many tools drop the fields that they do not know, so predictions get a category of their own.
MARKED, PREDICTED = 1, 2


def is_trainable(record: Record) -> bool:
    """A detector takes an image without boxes for a negative, so doubtful ones are left out."""
    return record.is_empty or (record.has_match and bool(record.boxes))


class Coco:
    """Its two lists grow side by side, on disk once they are long."""

    def __init__(self, name: str) -> None:
        self._name, self._image_count, self._box_count = name, 0, 0
        self._images, self._annotations = spool(), spool()

    def add(self, record: Record, file_name: str, orientation: int) -> None:
        self._image_count += 1
        self._images.write(_item(self._image_count, _image(record, file_name, orientation)))
        for box in record.boxes:
            self._box_count += 1
            annotation = _annotation(record, self._image_count, box)
            self._annotations.write(_item(self._box_count, annotation))

    def blocks(self) -> Iterator[bytes]:
        name = self._name
        head = {
            "info": {"description": f"{name}. Sizes and boxes are those of the upright images."},
            "licenses": [],
            "categories": [
                {"id": MARKED, "name": name},
                {"id": PREDICTED, "name": f"{name} (predicted)"},
            ],
        }
        yield json.dumps(head)[:-1].encode() + b',\n"images": ['
        yield from blocks_of(self._images)
        yield b'\n],\n"annotations": ['
        yield from blocks_of(self._annotations)
        yield b"\n]}\n"


def write_coco(name: str, records: Iterable[Record]) -> Iterator[bytes]:
    """For the originals where they lie: file names are paths within the collection's folder."""
    coco = Coco(name)
    for count, record in enumerate(records, 1):
        if record.path and is_trainable(record):
            coco.add(record, record.path, record.image.orientation)
        if count % CHUNK == 0:
            yield b" "  # JSON may begin with blanks, and they keep a long export's client waiting.
    yield from coco.blocks()


def _item(number: int, fields: dict[str, Any]) -> bytes:
    return (b",\n" if number > 1 else b"\n") + json.dumps({"id": number} | fields).encode()


def _image(record: Record, file_name: str, orientation: int) -> dict[str, Any]:
    return {
        "file_name": file_name,
        "width": record.image.width,
        "height": record.image.height,
        "exif_orientation": orientation,
        "patchseek_id": record.image.id,
        "source": record.source,
        "label": record.label,
    }


def _annotation(record: Record, image: int, box: list[float]) -> dict[str, Any]:
    width, height = round(box[2] - box[0], 2), round(box[3] - box[1], 2)
    annotation = {
        "image_id": image,
        "category_id": MARKED if record.label else PREDICTED,
        "bbox": [box[0], box[1], width, height],
        "area": round(width * height, 2),
        "segmentation": [],
        "iscrowd": 0,
        "confirmed": record.confirmed,
    }
    return annotation if record.label else annotation | {"score": record.score, "rank": record.rank}
