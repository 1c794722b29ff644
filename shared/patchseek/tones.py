"""Turns stored values of any depth, colour space and opacity into 8-bit sRGB."""

from __future__ import annotations

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from patchseek.bags import Array

DEEP_MODES = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")
DIM = 0.25  # data that stays below this share of its nominal range is stretched
NO_DATA = 1e30  # maps mark gaps with the largest float
ROWS_AT_ONCE = 256

WHITE, GREY = (255, 255, 255), (96, 96, 96)
NEARLY_WHITE = 225


def to_8_bits(values: Array) -> Array:
    """Scale, and never clip. Values that are not numbers become black."""
    if values.dtype == np.uint8:
        return values
    starts = range(0, len(values), ROWS_AT_ONCE)
    low, high = np.inf, -np.inf
    for top in starts:
        rows = values[top : top + ROWS_AT_ONCE]
        known = rows[_is_known(rows)]
        if known.size:
            low, high = min(low, float(known.min())), max(high, float(known.max()))
    black, white = _black_and_white(low, high, values.dtype.kind == "f")
    scaled = np.empty(values.shape, np.uint8)
    for top in starts:
        rows = values[top : top + ROWS_AT_ONCE].astype(np.float64)
        rows[~_is_known(rows)] = black
        scaled[top : top + ROWS_AT_ONCE] = np.rint((rows - black) * (255 / (white - black)))
    return scaled


def _is_known(values: Array) -> Array:
    return np.abs(values) < np.float64(NO_DATA)


def _black_and_white(low: float, high: float, is_float: bool) -> tuple[float, float]:
    flat = low >= high
    for white in (1, 255, 65535) if is_float else (65535,):
        if low >= 0 and high <= white and (flat or high >= DIM * white):
            return 0, white
    return (low, low + max(abs(low), 1)) if flat else (low, high)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """`image` is L, LA, RGB, RGBA, CMYK or LAB. The result is opaque RGB."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha:
        image = image.convert(image.mode.removesuffix("A"))
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return _flatten(image, alpha) if alpha else image


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that changes nothing, is broken, or belongs to another colour space."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError):
        return None
    if mode == "RGB":
        levels = np.linspace(0, 255, 9).astype(np.uint8)
        colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
        change = np.asarray(transform.apply(Image.fromarray(colours)), int) - colours
        if np.abs(change).max() <= 1:
            return None
    return transform


def _flatten(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """On white, unless a third of what is visible would vanish there."""
    opacity = np.asarray(alpha)
    if opacity.min() == 255:
        return image
    is_pale = np.asarray(image.convert("L")) >= NEARLY_WHITE
    background = GREY if 3 * opacity[is_pale].sum() > opacity.sum() else WHITE
    flat = Image.new("RGB", image.size, background)
    flat.paste(image, mask=alpha)
    return flat
