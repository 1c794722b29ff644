"""Ready-made halves of a generator: ways to cut a picture up, and ways to describe the parts."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from patchseek.bags import Array
from patchseek.index import Metric

GRID_SIDE, SUPERPIXELS = 4, 16
COLOUR_LEVELS = 4


def grid(pixels: Array) -> Array:
    """Four by four equal cells."""
    rows, columns = (np.arange(side) * GRID_SIDE // side for side in pixels.shape[:2])
    return rows[:, None] * GRID_SIDE + columns


def superpixels(pixels: Array) -> Array:
    """About sixteen compact regions of even colour, by SLIC."""
    from skimage.segmentation import slic

    return slic(pixels, n_segments=SUPERPIXELS, start_label=0)


def pool(labels: Array, features: Array) -> Array:
    """Each region's mean of a (height, width, channels) map. The two may differ in resolution."""
    from scipy.sparse import coo_array

    finest = np.maximum(labels.shape, features.shape[:2])

    def stretched(image: Array) -> Array:
        rows, columns = (np.arange(n) * m // n for n, m in zip(finest, image.shape, strict=True))
        return image[rows[:, None], columns].ravel()

    flat = features.reshape(-1, features.shape[2]).astype(np.float32, copy=False)
    region, cell = stretched(labels), stretched(np.arange(len(flat)).reshape(features.shape[:2]))
    region, cell = region[region >= 0], cell[region >= 0]
    areas = np.bincount(region)
    return coo_array((1 / areas[region], (region, cell)), (len(areas), len(flat))).tocsr() @ flat


class Describer:
    """Gives a vector for each region of a label map, and one for the whole picture or None."""

    metric: Metric = "euclidean"
    working_size = 256

    def fetch(self) -> None:
        """Download whatever is needed."""

    def fingerprint(self) -> str:
        raise NotImplementedError

    def describe(self, pixels: Array, labels: Array) -> tuple[Array, Array | None]:
        raise NotImplementedError


class Colours(Describer):
    """Square roots of a 64-bin colour histogram, so that distances are Hellinger's."""

    def fingerprint(self) -> str:
        return "colour-1"

    def describe(self, pixels: Array, labels: Array) -> tuple[Array, Array | None]:
        bins = pixels // (256 // COLOUR_LEVELS) @ COLOUR_LEVELS ** np.arange(3)
        is_in_bin = np.eye(COLOUR_LEVELS**3, dtype=np.float32)[bins]
        return np.sqrt(pool(labels, is_in_bin)), np.sqrt(is_in_bin.mean(axis=(0, 1)))


class Network(Describer):
    """The network behind the `dino` generator. A region is the mean of its patch tokens."""

    metric: Metric = "cosine"
    working_size = 224

    @cached_property
    def _dino(self) -> Any:
        from patchseek.registry import Registry

        return Registry(built_in_only=True).generator("dino")

    def fetch(self) -> None:
        self._dino.fetch()

    def fingerprint(self) -> str:
        return self._dino.model_fingerprint()

    def encode(self, pixels: Array) -> tuple[Array, Array]:
        """A vector for the whole picture (384,), and a map of patch tokens (16, 16, 384)."""
        view = Image.fromarray(pixels).resize((self.working_size,) * 2, Image.Resampling.BICUBIC)
        return self._dino.encoder.encode(np.asarray(view))

    def describe(self, pixels: Array, labels: Array) -> tuple[Array, Array | None]:
        whole, tokens = self.encode(pixels)
        return pool(labels, tokens / np.linalg.norm(tokens, axis=2, keepdims=True)), whole


SEGMENTERS: dict[str, Callable[[Array], Array]] = {"grid": grid, "slic": superpixels}
DESCRIBERS: dict[str, type[Describer]] = {"colour": Colours, "dino": Network}
