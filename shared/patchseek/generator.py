"""The contract of a generator, which turns pictures into bags."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from patchseek.bags import Bag, Box, Regions
from patchseek.index import Metric
from patchseek.picture import Picture
from patchseek.plugin import Plugin

# A drawn box may be a small part of the image, so it is cut from a larger picture.
BOX_PICTURE_SIZE = 2048


class Generator(Plugin, ABC):
    """`segment` and `describe` run in different processes, perhaps on different hosts."""

    kind: ClassVar[str] = "generator"
    metric: ClassVar[Metric] = "euclidean"

    @property
    def working_size(self) -> int:
        """The longest side, in pixels, of the pictures that this generator wants."""
        return 256

    def fetch(self) -> None:
        """Download or build whatever `describe` needs. Quick when it is already there."""

    def warm_up(self) -> None:
        """Load or compile what `describe` needs. A worker calls it once, with no time limit."""

    def segment(self, picture: Picture) -> Regions:
        """Choose regions. By default that is left to `describe`."""
        return Regions()

    @abstractmethod
    def describe(self, picture: Picture, regions: Regions) -> Bag:
        """Give each region a vector. The regions may be refined or replaced."""

    def describe_box(self, picture: Picture, box: Box) -> Bag:
        """Describe what a user drew a box around, in a picture of up to BOX_PICTURE_SIZE."""
        return self.generate(picture.crop(box).shrunk(self.working_size))

    def generate(self, picture: Picture) -> Bag:
        """Both stages in one process."""
        return self.describe(picture, self.segment(picture))
