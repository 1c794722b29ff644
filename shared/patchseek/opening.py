"""Gets the stored pixels out of an image file: allowed formats only, within the pixel limit."""

from __future__ import annotations

import io
import sys
import warnings
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, PngImagePlugin

from patchseek.errors import UnreadableImageError
from patchseek.tones import DIM, to_8_bits

MAX_PIXELS = 200_000_000
# Each of these is decoded in this process. Others, such as EPS, would start a program.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "HEIF", "JPEG2000")
TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # editors leave megabytes of XMP
pillow_heif.register_heif_opener(
    decode_threads=1, thumbnails=False, depth_images=False, aux_images=False
)
# Pillow warns of odd metadata without naming the file, and nobody can act on that.
warnings.filterwarnings("ignore", module=r"PIL\.")

_PLAIN_OR_DEFLATE = (1, 8, 32946)
_OTHER_BYTE = {"16B": "16L", "16L": "16B", "16N": "16B" if sys.byteorder == "little" else "16L"}


def open_image(stream: BinaryIO, head: bytes) -> Image.Image:
    """The first frame. Most formats decode no pixels until it is loaded."""
    try:
        image: Image.Image = Image.open(stream, formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise UnreadableImageError(TOO_LARGE) from error
    except Exception:
        if head.startswith((b"II", b"MM")):
            return _scientific_tiff(stream)
        if head[4:11] != b"ftypavi":
            raise
        image = _avif_without_exif(stream)
    _check_size(*image.size)
    return _scientific_tiff(stream) if _has_deep_planes(image) else image


def load(image: Image.Image, stream: BinaryIO) -> Image.Image:
    """Decode the pixels. Pillow keeps only the upper byte of 16-bit colour, which is next to
    nothing of a 12-bit picture, so such a picture is decoded once more for the lower byte."""
    tiles = list(getattr(image, "tile", ()))
    image.load()
    if image.mode != "RGB" or not tiles or not all(map(_lower_byte_tile, tiles)):
        return image
    upper = np.asarray(image)
    if upper.max() >= DIM * 256:
        return image
    again = Image.open(stream, formats=FORMATS)
    again.tile = [lower for tile in tiles if (lower := _lower_byte_tile(tile))]
    return Image.fromarray(to_8_bits(upper.astype(np.uint16) << 8 | np.asarray(again)))


def _lower_byte_tile(tile: ImageFile._Tile) -> ImageFile._Tile | None:
    layout, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else (tile.args,)
    channels, _, depth = str(layout).partition(";")
    if channels != "RGB" or depth not in _OTHER_BYTE:
        return None
    return tile._replace(args=(f"RGB;{_OTHER_BYTE[depth]}", *rest))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(f"{TOO_LARGE} ({width} x {height})")


def _avif_without_exif(stream: BinaryIO) -> Image.Image:
    """The decoder gives up on broken EXIF, but passes over an item of an unknown type."""
    stream.seek(0)
    hidden = stream.read().replace(b"\0\0Exif", b"\0\0skip", 1)
    return Image.open(io.BytesIO(hidden), formats=["AVIF"])


def _has_deep_planes(image: Image.Image) -> bool:
    """Pillow misreads 16-bit colour that is stored a plane at a time, or drops its lower byte."""
    tags = getattr(image, "tag_v2", {})
    return (
        image.mode == "RGB"
        and tags.get(ExifTags.Base.PlanarConfiguration) == 2
        and tags.get(ExifTags.Base.Compression, 1) in _PLAIN_OR_DEFLATE
        and tags.get(ExifTags.Base.BitsPerSample, (1,))[0] > 8
    )


def _scientific_tiff(stream: BinaryIO) -> Image.Image:
    """Layouts that Pillow lacks: float colour, 16- and 64-bit floats, and more bands than four."""
    import tifffile

    stream.seek(0)
    with tifffile.TiffFile(stream, name="image") as tiff:
        page = tiff.pages.first
        _check_size(page.imagewidth, page.imagelength)
        if page.size > 4 * MAX_PIXELS:
            raise UnreadableImageError(f"{TOO_LARGE} when its bands are counted")
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.photometric not in (1, 2):
            raise UnreadableImageError("this variant of TIFF is not read")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        bands = np.concatenate(list(planes), axis=-1)
        image = Image.fromarray(to_8_bits(bands[..., :3] if bands.shape[2] > 2 else bands[..., 0]))
        exif = image.getexif()
        exif[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return image
