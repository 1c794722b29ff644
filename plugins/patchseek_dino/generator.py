"""The `dino` generator."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import Field

from patchseek.bags import WHOLE_IMAGE, Array, Bag, Box, Regions
from patchseek.generator import Generator
from patchseek.likeness import comparable
from patchseek.picture import Picture
from patchseek.plugin import PluginOptions
from patchseek_dino.network import PATCH, WIDTH
from patchseek_dino.views import coverage, grid_for, tiles_of, view_of, window_around

if TYPE_CHECKING:
    from patchseek_dino.encoder import Encoder, Reading


class Detail(NamedTuple):
    working_size: int
    patches: int
    regions: int
    tiled_patches: int = 0
    tiled_regions: int = 0


DETAILS = {
    "fast": Detail(448, 144, 12),
    "standard": Detail(448, 256, 16),
    "fine": Detail(896, 256, 12, 1280, 36),
}
TEXTURE_WEIGHT = 1.2
# Tiles find nothing new once a patch covers fewer of the picture's own pixels a side.
FINEST_PATCH = 10
# A drawn box is read close up, in its surroundings, and in the whole picture.
BOX_ZOOMS = (1.2, 4.0, np.inf)


class Dino(Generator):
    """DINOv2 features of the whole image and of its regions. The best choice for most uses."""

    name = "dino"
    version = "2"
    metric = "cosine"

    class Options(PluginOptions):
        detail: Literal["fast", "standard", "fine"] = Field(
            "standard", description="More detail finds smaller objects and indexes more slowly."
        )

    @property
    def detail(self) -> Detail:
        return DETAILS[self.options.detail]

    @property
    def working_size(self) -> int:
        return self.detail.working_size

    def fetch(self) -> None:
        from patchseek_dino.weights import fetch_model

        fetch_model()

    def warm_up(self) -> None:
        self.encoder.read(np.zeros((PATCH, PATCH, 3), np.uint8))

    def model_fingerprint(self) -> str:
        from patchseek_dino.weights import model_fingerprint

        return model_fingerprint()

    @cached_property
    def encoder(self) -> Encoder:
        from patchseek_dino.encoder import Encoder

        return Encoder()

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        from patchseek_dino.regions import group_patches, largest_pieces, pool_groups

        overview = self._overview(picture)
        scales = [(overview.patches, self.detail.regions)]
        if (tiled := self._tiled(picture)) is not None:
            scales.append((tiled, self.detail.tiled_regions))
        instances, boxes = [], []
        for patches, count in scales:
            labels = group_patches(patches, count)
            instances.append(pool_groups(patches, labels, overview.summary))
            boxes.append(largest_pieces(labels))
        # Outlines follow the finest scale.
        labels += sum(map(len, instances[:-1]))
        vectors = np.concatenate(instances, dtype=np.float16)
        return Bag(vectors, np.concatenate(boxes), labels, _whole_vector(overview))

    def describe_box(self, picture: Picture, box: Box) -> Bag:
        """An instance for each zoom, since the thing may have any size in other pictures."""
        windows = dict.fromkeys(window_around(box, zoom) for zoom in BOX_ZOOMS)
        readings = [self._overview(picture, window) for window in windows]
        means = [
            np.tensordot(coverage(box, window, reading.patches.shape[:2]), reading.patches)
            for window, reading in zip(windows, readings, strict=True)
        ]
        instances = comparable(np.stack(means), "cosine").astype(np.float16)
        return Bag(instances, whole=_whole_vector(readings[0]))

    def _overview(self, picture: Picture, window: Box = WHOLE_IMAGE) -> Reading:
        height, width = picture.pixels.shape[:2]
        sides = (window[2] - window[0]) * width, (window[3] - window[1]) * height
        grid = grid_for(*sides, self.detail.patches)
        return self.encoder.read(view_of(picture.pixels, grid, window))

    def _tiled(self, picture: Picture) -> Array | None:
        """Patch tokens on a finer grid, read a tile at a time; None if they would add nothing."""
        height, width = picture.pixels.shape[:2]
        count = min(self.detail.tiled_patches, width * height // FINEST_PATCH**2)
        if count < 2 * self.detail.patches:
            return None
        grid = grid_for(width, height, count)
        view = view_of(picture.pixels, grid).reshape(grid[0], PATCH, grid[1], PATCH, 3)
        patches = np.empty((*grid, WIDTH), np.float32)
        for rows, columns in tiles_of(grid, self.detail.patches):
            tile = view[rows, :, columns].reshape((rows.stop - rows.start) * PATCH, -1, 3)
            patches[rows, columns] = self.encoder.read(tile).patches
        return patches


def _whole_vector(reading: Reading) -> Array:
    summary, texture = (comparable(part, "cosine") for part in (reading.summary, reading.texture))
    return np.concatenate([summary, TEXTURE_WEIGHT * texture])
