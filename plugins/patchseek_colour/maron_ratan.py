"""Maron and Ratan's five layouts over 8 x 8 colour cells. A blob is 2 x 2 cells."""

from __future__ import annotations

from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field

from patchseek import Bag, Generator, Picture, PluginOptions, Regions
from patchseek.bags import Array
from patchseek_colour.cells import CELLS, colour_cells

# Instances, and their boxes in cells.
Layout = tuple[Array, Array]


def blobs_with_neighbours(cells: Array) -> Layout:
    """A blob's colour, then the blobs above, below, left and right, each less that colour."""
    blobs = (cells[:-1, :-1] + cells[1:, :-1] + cells[:-1, 1:] + cells[1:, 1:]) / 4
    y, x = np.array(list(product((2, 3, 4), repeat=2))).T
    around = blobs[y - 2, x], blobs[y + 2, x], blobs[y, x - 2], blobs[y, x + 2]
    instances = np.hstack([blobs[y, x], *(neighbour - blobs[y, x] for neighbour in around)])
    return instances, np.stack([x, y, x + 2, y + 2], axis=1)


def plain_blobs(cells: Array) -> Layout:
    y, x = np.array(list(product(range(0, CELLS, 2), repeat=2))).T
    instances = np.hstack([cells[y, x], cells[y, x + 1], cells[y + 1, x], cells[y + 1, x + 1]])
    return instances, np.stack([x, y, x + 2, y + 2], axis=1)


def rows(cells: Array) -> Layout:
    means = cells.mean(axis=1)
    instances = np.hstack([means[1:-1], means[:-2] - means[1:-1], means[2:] - means[1:-1]])
    return instances, np.array([(0, y, CELLS, y + 1) for y in range(1, CELLS - 1)])


def pairs(instances: Array, boxes: Array) -> Layout:
    """Every ordered pair of blobs, with the signs of the second one's row and column offsets."""
    first, second = np.nonzero(~np.eye(len(instances), dtype=bool))
    signs = np.sign(boxes[second] - boxes[first])[:, [1, 0]]
    starts = np.minimum(boxes[first], boxes[second])[:, :2]
    ends = np.maximum(boxes[first], boxes[second])[:, 2:]
    return np.hstack([instances[first], instances[second], signs]), np.hstack([starts, ends])


LAYOUTS = {
    "sbn": blobs_with_neighbours,
    "sb": plain_blobs,
    "row": rows,
    "two-sbn": lambda cells: pairs(*blobs_with_neighbours(cells)),
    "two-sb": lambda cells: pairs(*plain_blobs(cells)),
}


class MaronRatanOptions(PluginOptions):
    layout: Literal["sbn", "sb", "row", "two-sbn", "two-sb"] = Field(
        default="sbn",
        description="A single blob with or without neighbours, a row, or two blobs of either kind.",
    )


class MaronRatan(Generator):
    """Colour blobs on a fixed grid, compared with their neighbours (Maron and Ratan)."""

    name = "sbn"
    Options = MaronRatanOptions
    options: MaronRatanOptions

    @property
    def working_size(self) -> int:
        return 128

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        instances, boxes = LAYOUTS[self.options.layout](colour_cells(picture.pixels))
        return Bag(instances.astype(np.float32), (boxes / CELLS).astype(np.float32))
