"""Upright copies and crops, from originals or from previews."""

from __future__ import annotations

import io
import math
import threading
from collections.abc import Sequence

from PIL import Image
from sqlalchemy import Row

from patchseek.errors import UnreadableImageError
from patchseek.picture import shrink
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.originals import Original

JPEG_LONGEST_SIDE = 65_500
# A decoded original may take hundreds of megabytes.
_decoding = threading.Semaphore(2)


def find_original(gateway: Gateway, image: Row, collection: int | None = None) -> Original | None:
    with gateway.database.reading() as connection:
        return gateway.originals.find(connection, [image], collection).get(image.key)


def cut_original(
    original: Original, image: Row, boxes: Sequence[Sequence[float]], size: int | None = None
) -> list[bytes] | None:
    """A JPEG of each box, of at most `size` a side. None if the file has changed."""
    from patchseek.reading import NEAR_ENOUGH, decode

    scale = min(1, size / min(map(_longest_side, boxes))) if size else 1
    with _decoding:
        try:
            longest = math.ceil(scale * max(image.width, image.height) / NEAR_ENOUGH)
            pixels = decode(original.local, longest).image
        except UnreadableImageError:
            return None
        return [_cut(pixels, image, box, size) for box in boxes] if original.is_intact() else None


def zoomed(gateway: Gateway, image: Row, box: Sequence[float], size: int) -> bytes:
    """From the preview if that has half the detail asked for, since it is far quicker."""
    with Image.open(gateway.previews.file(image, "preview")) as preview:
        side = _longest_side(box)
        if 2 * side * preview.width / image.width < min(size, side):
            original = find_original(gateway, image)
            if original and (crops := cut_original(original, image, [box], size)):
                return crops[0]
        return _cut(preview, image, box, size)


def _longest_side(box: Sequence[float]) -> float:
    return max(box[2] - box[0], box[3] - box[1], 1)


def _cut(pixels: Image.Image, image: Row, box: Sequence[float], size: int | None) -> bytes:
    across, down = pixels.width / image.width, pixels.height / image.height
    left = min(round(box[0] * across), pixels.width - 1)
    top = min(round(box[1] * down), pixels.height - 1)
    right, bottom = max(round(box[2] * across), left + 1), max(round(box[3] * down), top + 1)
    is_whole = (right - left, bottom - top) == pixels.size
    crop = pixels if is_whole else pixels.crop((left, top, right, bottom))
    file = io.BytesIO()
    shrink(crop, size or JPEG_LONGEST_SIDE).save(file, "JPEG", quality=85 if size else 95)
    return file.getvalue()
