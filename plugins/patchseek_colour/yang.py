"""Yang and Lozano-Perez's generator: grey patterns whose distance measures correlation."""

from __future__ import annotations

from itertools import product

import numpy as np

from patchseek import Bag, Box, Generator, Picture, Regions
from patchseek_colour.cells import cell_weights

LUMA = np.array([0.299, 0.587, 0.114]) / 255
FLAT = 1e-3  # A standard deviation of a quarter of a grey level.

WHOLE = [(0.0, 1.0)]
THREE_QUARTERS = [(0.0, 0.75), (0.25, 1.0)]
HALVES = [(0.0, 0.5), (0.25, 0.75), (0.5, 1.0)]
RECTANGLES: list[Box] = [
    (left, top, right, bottom)
    for down, across in [
        (WHOLE, WHOLE),
        (THREE_QUARTERS, THREE_QUARTERS),
        (HALVES, HALVES),
        (HALVES, WHOLE),
        (WHOLE, HALVES),
    ]
    for (top, bottom), (left, right) in product(down, across)
]


class Yang(Generator):
    """Twenty grey 8 x 8 patterns and their mirror images (Yang and Lozano-Perez)."""

    name = "yang"

    @property
    def working_size(self) -> int:
        return 128

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        grey = picture.pixels @ LUMA
        height, width = grey.shape
        patterns = np.stack(
            [
                cell_weights(height, top, bottom) @ grey @ cell_weights(width, left, right).T
                for left, top, right, bottom in RECTANGLES
            ]
        )
        vectors = np.concatenate([patterns, patterns[:, :, ::-1]]).reshape(2 * len(patterns), -1)
        spreads = vectors.std(axis=1, keepdims=True)
        spreads[spreads < FLAT] = np.inf
        instances = ((vectors - vectors.mean(axis=1, keepdims=True)) / spreads).astype(np.float32)
        return Bag(instances, np.array(RECTANGLES * 2, np.float32), whole=instances[0])
