"""A picture in under a kilobyte, to tell copies and bursts from pictures that are merely alike.

It rests on pixels and on no generator: features are made to ignore the very differences that
matter here, such as those between two specimens of one species.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image

from patchseek.bags import Array

SIDE, COLOUR_SIDE = 24, 12
GLIMPSE_BYTES = SIDE**2 + 2 * COLOUR_SIDE**2


def glimpse_of(image: Image.Image) -> bytes:
    """Brightness on a fine grid, then two planes of colour on a coarse one."""
    small = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=4)
    light, *colours = small.convert("YCbCr").split()
    return b"".join(plane.tobytes() for plane in (light, *(c.reduce(2) for c in colours)))


def unpack(glimpses: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(glimpses), np.uint8).reshape(-1, GLIMPSE_BYTES)
