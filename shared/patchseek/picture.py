"""What a generator sees of an image."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from patchseek.bags import Array, Box


@dataclass(frozen=True)
class Picture:
    """An upright sRGB image, shrunk to the generator's `working_size` and never enlarged.

    pixels: (height, width, 3) uint8, read-only. full_size: (width, height) before shrinking.
    path: the file's path within its collection, or "" for a crop or a query that has none.
    """

    pixels: Array
    full_size: tuple[int, int]
    path: str = ""

    @classmethod
    def of(cls, pixels: Array, path: str = "") -> Picture:
        return cls(pixels, (pixels.shape[1], pixels.shape[0]), path)

    def crop(self, box: Box) -> Picture:
        """The part inside `box`, at least one pixel each way."""
        height, width = self.pixels.shape[:2]
        left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
        right = max(math.ceil(box[2] * width), left + 1)
        bottom = max(math.ceil(box[3] * height), top + 1)
        return Picture.of(self.pixels[top:bottom, left:right])

    def shrunk(self, longest_side: int) -> Picture:
        image = shrink(Image.fromarray(self.pixels), longest_side)
        return Picture(np.asarray(image), self.full_size, self.path)


def shrink(image: Image.Image, longest_side: int, quickly: bool = False) -> Image.Image:
    """`quickly` takes half the time or less, and is good enough for the eye."""
    scale = longest_side / max(image.size)
    if scale >= 1:
        return image
    width, height = (max(1, round(side * scale)) for side in image.size)
    if quickly:
        return image.resize((width, height), Image.Resampling.HAMMING, reducing_gap=1.0)
    return image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2.0)
