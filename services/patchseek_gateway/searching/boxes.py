"""Between pixels, which users see, and fractions of the image, which plugins see."""

from __future__ import annotations

from collections.abc import Sequence

from patchseek.messages import Box, Outline


def to_fractions(box: Sequence[float], width: int, height: int) -> Box:
    return box[0] / width, box[1] / height, box[2] / width, box[3] / height


def to_pixels(box: Box, width: int, height: int) -> list[float]:
    return [round(value * size, 2) for value, size in zip(box, (width, height) * 2, strict=True)]


def outline_in_pixels(outline: Outline, width: int, height: int) -> Outline:
    return [[(round(x * width, 1), round(y * height, 1)) for x, y in line] for line in outline]
