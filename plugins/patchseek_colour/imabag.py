"""ImaBag: a few connected blocks of similar colour, each described by its mean colour."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import Field

from patchseek import Bag, Generator, Picture, PluginOptions, Regions
from patchseek.bags import Array
from patchseek.label_maps import bag_of_labels, region_means

STAGES = ("Pixel clusters", "Isolated pixels absorbed", "Small blocks merged", "Regions")
# The share of an image's colour variance that one more region has to explain.
REGION_PRICE = 0.03


class ImaBagOptions(PluginOptions):
    regions: int = Field(default=4, ge=1, le=32, description="Regions per image.")
    adaptive: bool = Field(
        default=False, description="Choose each image's number of regions, up to twice `regions`."
    )
    texture: bool = Field(default=False, description="Add three texture values to each region.")
    merge: Literal["darkest", "closest"] = Field(
        default="darkest",
        description="Merge the darkest block first, as published, or the closest pair of colours.",
    )
    reach: int = Field(
        default=1, ge=1, le=4, description="How far to look around an isolated pixel; 1 is 3 x 3."
    )
    updates: int = Field(default=10_000, ge=100, le=100_000, description="Map training steps.")
    last_rate: float = Field(
        default=0.05,
        ge=0.001,
        le=0.5,
        description="The map's learning rate falls from 0.5 to this.",
    )
    size: int = Field(default=128, ge=16, le=512, description="Longest side, in pixels.")
    seed: int = Field(default=0, ge=0, le=2**32, description="Seeds the map's training.")


class ImaBag(Generator):
    """Mean colours of a few regions found by a self-organising map (Zhou, Zhang and Chen)."""

    name = "imabag"
    Options = ImaBagOptions
    options: ImaBagOptions

    @property
    def working_size(self) -> int:
        return self.options.size

    def segment(self, picture: Picture) -> Regions:
        return Regions(labels=self._maps(picture.pixels)[-1])

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        assert regions.labels is not None
        colours = picture.pixels / np.float32(255)
        instances = region_means(regions.labels, colours)
        if self.options.texture:
            instances = np.hstack([instances, region_textures(regions.labels, colours)])
        return bag_of_labels(instances, regions.labels)

    def stages(self, picture: Picture) -> dict[str, Array]:
        """The label map after each of steps 2 to 5, by title. Step 1 is the picture itself."""
        return dict(zip(STAGES, self._maps(picture.pixels), strict=True))

    def _maps(self, pixels: Array) -> list[Array]:
        if not self.options.adaptive:
            return self._steps(pixels, self.options.regions)
        tries = (self._steps(pixels, count + 1) for count in range(2 * self.options.regions))
        return min(tries, key=lambda maps: segmentation_cost(maps[-1], pixels))

    def _steps(self, pixels: Array, regions: int) -> list[Array]:
        from patchseek_colour import blocks, som

        # numba would compile again for read-only or strided pixels.
        pixels, options = np.array(pixels, order="C"), self.options
        clusters = som.cluster_pixels(
            pixels, regions, options.updates, options.last_rate, options.seed
        )
        cleaned = clusters.copy()
        blocks.absorb_isolated(cleaned, regions, options.reach)
        large, count = blocks.connected_blocks(cleaned)
        count = blocks.merge_smallest(large, blocks.block_totals(large, count, pixels), 2 * regions)
        final = large.copy()
        totals = blocks.block_totals(final, count, pixels)
        blocks.merge_by_colour(final, totals, regions, options.merge == "darkest")
        return [clusters, cleaned, large, final]


def segmentation_cost(labels: Array, pixels: Array) -> float:
    """The share of colour variance that the regions leave unexplained, plus their price."""
    means = region_means(labels, pixels)
    sizes = np.bincount(labels.ravel()) / labels.size
    mean = sizes @ means
    total = 3 * np.mean(np.square(pixels, dtype=np.float64)) - mean @ mean
    explained = sizes @ ((means - mean) ** 2).sum(axis=1)
    return float((total - explained) / max(total, 1.0) + REGION_PRICE * len(means))


def region_textures(labels: Array, colours: Array) -> Array:
    """Each region's horizontal, vertical and diagonal detail, on about the scale of its colour."""
    grey = np.pad(colours.mean(axis=2), ((0, 1), (0, 1)), mode="edge")
    across, down = np.diff(grey, axis=1), np.diff(grey, axis=0)
    detail = np.stack([across[:-1], down[:, :-1], np.diff(across, axis=0)], axis=2)
    return 2 * np.sqrt(region_means(labels, np.abs(detail)))
