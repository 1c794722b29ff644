"""The few EXIF facts that Patchseek uses. Broken tags count as absent."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from PIL import ExifTags, Image

LONGEST_TEXT = 100
HEIF_HEADER_BYTES = 65536
# By the axis mirrored, then by quarter turns anticlockwise.
_HEIF_ORIENTATIONS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}


@dataclass
class Tags:
    orientation: int = 1
    taken: str | None = None
    camera: str | None = None


def read_tags(image: Image.Image) -> Tags:
    tags = Tags()
    # Pillow raises errors of many kinds on broken EXIF. Whatever was read before one is kept.
    with suppress(Exception):
        exif = image.getexif()
        if exif.get(ExifTags.Base.Orientation) in range(1, 9):
            tags.orientation = int(exif[ExifTags.Base.Orientation])
        make, model = _text(exif.get(ExifTags.Base.Make)), _text(exif.get(ExifTags.Base.Model))
        model_names_maker = model and model.lower().startswith(make.lower().partition(" ")[0])
        tags.camera = (model if model_names_maker else f"{make} {model}".strip()) or None
        capture = exif.get_ifd(ExifTags.IFD.Exif)
        tags.taken = _time(capture.get(ExifTags.Base.DateTimeOriginal)) or _time(
            capture.get(ExifTags.Base.DateTimeDigitized)
        )
    return tags


def heif_orientation(stream: BinaryIO) -> int:
    """The container's own turn, as an EXIF code. In HEIF it overrides the EXIF tag."""
    stream.seek(0)
    header = stream.read(HEIF_HEADER_BYTES)
    turn, mirror = (
        re.search(b"\0\0\0\t" + box + b"([\0-\3])", header) for box in (b"irot", b"imir")
    )
    return _HEIF_ORIENTATIONS[mirror[1][0] % 2 if mirror else None][turn[1][0] if turn else 0]


def _text(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return "".join(filter(str.isprintable, value.partition("\0")[0][:LONGEST_TEXT])).strip()


def _time(value: object) -> str | None:
    try:
        return datetime.strptime(_text(value)[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    except ValueError:
        return None
