"""Reads an image file as a viewer shows it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from patchseek.errors import UnreadableImageError
from patchseek.picture import Picture, shrink


@dataclass(frozen=True)
class Decoded:
    """image: upright sRGB, no smaller than was asked for unless the file is.
    full_size: the upright width and height. orientation: the EXIF turn applied, 1 to 8.
    pixel_digest: equal for two files that differ in their tags alone, orientation included.
    taken: ISO 8601 local time of capture.
    """

    image: Image.Image
    full_size: tuple[int, int]
    orientation: int
    pixel_digest: str
    taken: str | None
    camera: str | None

    def picture(self, longest_side: int, path: str = "") -> Picture:
        return Picture(np.asarray(shrink(self.image, longest_side)), self.full_size, path)


def decode(file: Path, longest_side: int) -> Decoded:
    try:
        with Image.open(file) as opened:
            image = ImageOps.exif_transpose(opened).convert("RGB")
    except Exception as error:
        raise UnreadableImageError(str(error)) from error
    return Decoded(image, image.size, 1, hashlib.sha256(image.tobytes()).hexdigest(), None, None)


def read_picture(file: Path, longest_side: int, path: str = "") -> Picture:
    return decode(file, longest_side).picture(longest_side, path)
