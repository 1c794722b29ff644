"""Reads an image file as a viewer shows it."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin

from patchseek.errors import UnreadableImageError
from patchseek.opening import load, open_image
from patchseek.picture import Picture, shrink
from patchseek.sniffing import HEAD_BYTES, verdict
from patchseek.tags import Tags, heif_orientation, read_tags
from patchseek.tones import DEEP_MODES, to_8_bits, to_srgb

# A 4000-pixel JPEG decodes much faster at 1000 pixels than at 2000, the next size above 1024.
NEAR_ENOUGH = 0.95
STRIP_PIXELS = 4_000_000  # huge images are worked on in strips, so that none is held twice

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_UNDOING = {6: 8, 8: 6}  # every other turn undoes itself


@dataclass(frozen=True)
class Decoded:
    """image: upright sRGB without metadata. At most 5% smaller than asked for, unless the file is.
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
    """Raises UnreadableImageError, whose message never holds the path."""
    try:
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
            if refusal := verdict(file.name, head):
                raise UnreadableImageError(refusal[1])
            return _decode(open_image(stream, head), stream, longest_side)
    except UnreadableImageError:
        raise
    except Exception as error:  # Decoders raise errors of every kind on damaged data.
        raise UnreadableImageError(_reason(error)) from error


def read_picture(file: Path, longest_side: int, path: str = "") -> Picture:
    return decode(file, math.ceil(longest_side / NEAR_ENOUGH)).picture(longest_side, path)


def _decode(opened: Image.Image, stream: BinaryIO, longest_side: int) -> Decoded:
    if isinstance(opened, JpegImagePlugin.JpegImageFile):
        (width, height), factor = opened.size, _reduction(opened, longest_side)
        digest = _digest_of_scans(opened, stream)
        opened.draft(None, (max(1, width // factor), max(1, height // factor)))
        image, tags = load(opened, stream), read_tags(opened)
    else:
        image, tags = _as_stored(opened, stream)
        (width, height), digest = image.size, _digest_of_pixels(image)

    image = _reduced(_in_8_bits(image, opened), _reduction(image, longest_side))
    image = _turned(to_srgb(image, opened.info.get("icc_profile")), tags.orientation)
    if image is opened:
        image = image.copy()  # a plain image, without the file's EXIF attached
    image.info = {}
    full_size = (height, width) if tags.orientation >= 5 else (width, height)
    return Decoded(image, full_size, tags.orientation, digest, tags.taken, tags.camera)


def _as_stored(opened: Image.Image, stream: BinaryIO) -> tuple[Image.Image, Tags]:
    """The pixels before any turn. The TIFF and HEIF decoders turn them, which is undone here."""
    if opened.format == "TIFF":
        tags = read_tags(opened)  # Loading drops the orientation.
    elif opened.format == "HEIF":
        tags = replace(read_tags(opened), orientation=heif_orientation(stream))
    else:
        return load(opened, stream), read_tags(opened)  # A PNG's tags may follow its pixels.
    return _turned(load(opened, stream), _UNDOING.get(tags.orientation, tags.orientation)), tags


def _reduction(image: Image.Image, longest_side: int) -> int:
    return max(1, int(max(image.size) / (NEAR_ENOUGH * longest_side)))


def _turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def _in_8_bits(image: Image.Image, opened: Image.Image) -> Image.Image:
    if image.mode not in DEEP_MODES:
        return image
    values = to_8_bits(np.asarray(image))
    zero_is_white = getattr(opened, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    return Image.fromarray(~values if zero_is_white else values)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """Smaller by a whole factor, in a mode that `to_srgb` takes."""
    mode = image.mode
    if mode not in ("CMYK", "LAB"):
        mode = "L" if mode in ("1", "L", "LA") else "RGB"
        mode += "A" if image.has_transparency_data else ""
    if factor == 1:
        return image if image.mode == mode else image.convert(mode)
    if mode == "LAB":  # Its signed bytes cannot be averaged.
        mode = "RGB"
    reduced = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top, strip in _strips(image, factor):
        strip = strip if strip.mode == mode else strip.convert(mode)
        reduced.paste(strip.reduce(factor), (0, top // factor))
    return reduced


def _strips(image: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    rows = multiple * max(1, STRIP_PIXELS // image.width // multiple)
    for top in range(0, image.height, rows):
        box = 0, top, image.width, min(top + rows, image.height)
        yield top, image if rows >= image.height else image.crop(box)


def _digest_of_pixels(image: Image.Image) -> str:
    digest = hashlib.sha256(repr((image.mode, image.size, image.getpalette())).encode())
    for _, strip in _strips(image):
        digest.update(strip.tobytes())
    return digest.hexdigest()


def _digest_of_scans(image: JpegImagePlugin.JpegImageFile, stream: BinaryIO) -> str:
    """Hashes the compressed pixels, so that the size they are decoded at does not matter."""
    stream.seek(0)
    JpegImagePlugin.JpegImageFile(stream)  # Reads past every tag, up to the first scan.
    digest = hashlib.sha256(repr((image.size, sorted(image.quantization.items()))).encode())
    scans = memoryview(stream.read())
    end = re.search(b"\xff\xd9", scans)  # Some cameras keep more tags, or a video, after it.
    digest.update(scans[: end.start() if end else None])
    return digest.hexdigest()


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return f"the file cannot be read: {error.strerror.lower()}"
    return "the file is truncated or damaged"
