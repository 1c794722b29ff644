"""From a heat map to polygons."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array
from patchseek.messages import Outline

MOST_POLYGONS = 12


def outline_of(heat: Array) -> Outline:
    """Closed contours at 0.5, longest first, in fractions of the image's width and height."""
    from contourpy import contour_generator

    def centres(cells: int) -> Array:
        # The first and last lie on the image's edge, where a ring of zeros closes each contour.
        return np.concatenate([[-1e-6, 0], (np.arange(cells) + 0.5) / cells, [1, 1 + 1e-6]])

    padded = np.pad(np.pad(heat.astype(np.float64), 1, mode="edge"), 1)
    height, width = heat.shape
    lines: list[Array] = list(contour_generator(centres(width), centres(height), padded).lines(0.5))  # type: ignore[arg-type]
    lines.sort(key=len, reverse=True)
    return [[(x, y) for x, y in line.clip(0, 1).tolist()] for line in lines[:MOST_POLYGONS]]
