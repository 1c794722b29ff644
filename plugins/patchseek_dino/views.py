"""How a picture is resized and cut up for the network, which reads a grid of square patches."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from patchseek.bags import WHOLE_IMAGE, Array, Box
from patchseek_dino.network import PATCH

# A panorama keeps its shape with at least this many patches across, up to the longest side.
FEWEST_ACROSS, MOST_ALONG = 6, 96

Grid = tuple[int, int]


def grid_for(width: float, height: float, patches: int) -> Grid:
    """Rows and columns of about this many patches, in the shape of the picture."""
    stretch = max(width / height, height / width)
    rows = max(1, round(math.sqrt(patches * height / width)))
    grid = rows, max(1, round(patches / rows))
    if min(grid) >= FEWEST_ACROSS:
        return grid
    along = min(round(FEWEST_ACROSS * stretch), MOST_ALONG)
    across = max(2, round(along / stretch))
    return (across, along) if width > height else (along, across)


def view_of(pixels: Array, grid: Grid, window: Box = WHOLE_IMAGE) -> Array:
    """The part of the picture in `window`, resized to fill the grid."""
    height, width = pixels.shape[:2]
    source = window[0] * width, window[1] * height, window[2] * width, window[3] * height
    size = grid[1] * PATCH, grid[0] * PATCH
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, source))


def tiles_of(grid: Grid, patches: int) -> Iterator[tuple[slice, slice]]:
    """Cuts a grid into squarish tiles of about this many patches."""
    down = max(1, round(min(grid) / math.sqrt(patches)))
    along = max(1, round(grid[0] * grid[1] / patches / down))
    counts = (down, along) if grid[0] <= grid[1] else (along, down)
    rows, columns = (
        [slice(side * i // count, side * (i + 1) // count) for i in range(count)]
        for side, count in zip(grid, counts, strict=True)
    )
    return ((row, column) for row in rows for column in columns)


def window_around(box: Box, zoom: float) -> Box:
    """A window `zoom` times the size of the box, moved and trimmed to lie within the picture."""
    low, high = np.array(box[:2]), np.array(box[2:])
    size = np.minimum((high - low) * zoom, 1)
    start = np.clip((low + high - size) / 2, 0, 1 - size)
    end = np.minimum(start + size, 1)
    return start[0], start[1], end[0], end[1]


def coverage(box: Box, window: Box, grid: Grid) -> Array:
    """(rows, columns): how much of each patch of the window's view lies inside the box."""

    def along(axis: int, count: int) -> Array:
        edges = np.linspace(window[axis], window[axis + 2], count + 1)
        return np.diff(edges.clip(box[axis], box[axis + 2])) / np.diff(edges)

    return np.outer(along(1, grid[0]), along(0, grid[1]))
