"""Two segmenters that share one description: 12 values per region and 54 for the image."""

from __future__ import annotations

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from patchseek import Bag, Generator, Picture, PluginOptions, Regions
from patchseek.bags import Array
from patchseek.label_maps import bag_of_labels, figure_of, region_means
from patchseek_texture import regions as split
from patchseek_texture.features import colour_moments, global_features, lab_planes
from patchseek_texture.smoothing import blur, window_means


class TextureOptions(PluginOptions):
    size: int = Field(default=128, ge=16, le=256, description="Longest side, in pixels.")
    least_share: float = Field(
        default=0.02, ge=0.005, le=0.5, description="The share of the image that a region needs."
    )


class RandomWalkOptions(TextureOptions):
    measure: Literal["trace", "eigenvalues"] = Field(
        default="trace",
        description="The transition matrix's trace, or the far slower sum of its top eigenvalues.",
    )
    eigenvalues: int = Field(default=5, ge=1, le=49, description="How many eigenvalues to sum.")
    reach: int = Field(default=2, ge=1, le=3, description="The window's radius; 2 is 5 x 5.")
    spatial_bandwidth: float = Field(
        default=2, ge=0.1, le=100, description="How slowly a weight falls with distance in pixels."
    )
    texture_bandwidth: float = Field(
        default=0,
        ge=0,
        le=10,
        description="How slowly a weight falls with difference in texture; 0 for the median.",
    )
    squared: bool = Field(default=False, description="Square the distances in the weights.")
    by_contrast: bool = Field(
        default=False, description="Multiply anisotropy and polarity by contrast before the walk."
    )
    smoothing: float = Field(
        default=2, ge=0, le=32, description="Blur of the texture map before it is cut, in pixels."
    )
    colour: bool = Field(
        default=False, description="Cluster the map together with colour. Not in the paper."
    )


class NormalisedCutOptions(TextureOptions):
    superpixels: int = Field(default=100, ge=10, le=400, description="The nodes of the graph.")


class TextureGenerator(Generator):
    @property
    def working_size(self) -> int:
        return self.options.size

    @abstractmethod
    def classes(self, pixels: Array, lab: Array, texture: Array) -> Array:
        """A class per pixel. Its large connected areas become the regions."""

    def segment(self, picture: Picture) -> Regions:
        lab, texture = _planes(picture)
        classes = self.classes(picture.pixels, lab, texture)
        labels = split.large_components(classes, self.options.least_share)
        return Regions(labels=labels, extra=region_means(labels, np.moveaxis(texture, 0, 2)))

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        assert regions.labels is not None
        assert regions.extra is not None
        moments = colour_moments(regions.labels, lab_planes(picture.pixels))
        instances = np.hstack([moments, regions.extra])
        return bag_of_labels(instances, regions.labels, global_features(picture.pixels))

    def figure(self, picture: Picture) -> Array:
        """A mask of the classes that keep away from the border."""
        return figure_of(self.classes(picture.pixels, *_planes(picture)))


class RandomWalk(TextureGenerator):
    """Regions of like texture, found by a random walk in each window (Tabout, Chahir and Sbihi)."""

    name = "random-walk"
    Options = RandomWalkOptions
    options: RandomWalkOptions

    def classes(self, pixels: Array, lab: Array, texture: Array) -> Array:
        values = blur(self.texture_map(texture), self.options.smoothing)
        if self.options.colour:
            return split.colour_clusters(values, blur(lab, 1.0))
        return split.two_sides(values)

    def texture_map(self, texture: Array) -> Array:
        from patchseek_texture import walks

        options, reach = self.options, self.options.reach
        if options.by_contrast:
            texture = np.stack([texture[0] * texture[2], texture[1] * texture[2], texture[2]])
        bandwidths = options.spatial_bandwidth, options.texture_bandwidth
        table = walks.weight_table(
            window_means(texture, reach), reach, *bandwidths, options.squared
        )
        if options.measure == "trace":
            return walks.traces(table, reach)
        return walks.eigenvalue_sums(table, reach, options.eigenvalues)


class NormalisedCut(TextureGenerator):
    """Regions from a normalised cut of superpixels (Shi and Malik), described as in random-walk."""

    name = "normalised-cut"
    Options = NormalisedCutOptions
    options: NormalisedCutOptions

    def classes(self, pixels: Array, lab: Array, texture: Array) -> Array:
        return split.normalised_cut(pixels, self.options.superpixels)


def _planes(picture: Picture) -> tuple[Array, Array]:
    from patchseek_texture.blobworld import texture_planes

    lab = lab_planes(picture.pixels)
    return lab, texture_planes(lab[0])
