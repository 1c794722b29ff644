"""The `dino` generator."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from patchseek.bags import Bag, Regions
from patchseek.generator import Generator
from patchseek.picture import Picture
from patchseek.plugin import PluginOptions

if TYPE_CHECKING:
    from patchseek_dino.encoder import Encoder


class Dino(Generator):
    """DINOv2 features of the whole image and of its regions. The best choice for most uses."""

    name = "dino"
    metric = "cosine"

    class Options(PluginOptions):
        detail: Literal["fast", "standard", "fine"] = Field(
            "standard", description="More detail finds smaller objects and indexes more slowly."
        )

    @property
    def working_size(self) -> int:
        return 448

    def fetch(self) -> None:
        from patchseek_dino.weights import fetch_model

        fetch_model()

    def model_fingerprint(self) -> str:
        from patchseek_dino.weights import model_fingerprint

        return model_fingerprint()

    @cached_property
    def encoder(self) -> Encoder:
        from patchseek_dino.encoder import Encoder

        return Encoder()

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        from scipy.cluster.hierarchy import fcluster, ward

        whole, tokens = self.encoder.encode(
            np.asarray(Image.fromarray(picture.pixels).resize((224, 224)))
        )
        flat = tokens.reshape(256, -1)
        flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
        labels = fcluster(ward(flat), 12, "maxclust") - 1
        means = np.stack([flat[labels == label].mean(0) for label in range(labels.max() + 1)])
        return Bag(means.astype(np.float16), labels=labels.reshape(16, 16), whole=whole)
