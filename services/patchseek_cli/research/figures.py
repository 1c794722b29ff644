"""Masks of figure against ground: the true one, a generator's, and two fixed guesses."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from patchseek import Generator, PatchseekError, Picture
from patchseek.bags import Array
from patchseek.contract import check_bag, numbers
from patchseek.errors import UnreadableImageError
from patchseek.label_maps import figure_of
from patchseek.reading import read_picture

MASK_SIZE = 512
ELLIPSE_RADIUS = 0.3  # of each side


def read_named(file: Path, longest_side: int) -> Picture:
    try:
        return read_picture(file, longest_side, file.name)
    except UnreadableImageError as error:
        raise PatchseekError(f"cannot read {file}: {error}") from None


def read_mask(file: Path) -> Array:
    """The figure is the bright part, whether it is stored as 255, as 1 or in a colour."""
    levels = read_named(file, MASK_SIZE).pixels.max(axis=2)
    return levels > levels.max() / 2


def figure(generator: Generator, picture: Picture) -> Array:
    """The generator's own `figure`, or else those of its regions that keep off the border."""
    if own := getattr(generator, "figure", None):
        return numbers(own(picture), f"the figure of {generator}", (None, None)).astype(bool)
    regions = generator.segment(picture)
    labels = regions.labels
    if labels is None:
        labels = check_bag(generator.describe(picture, regions)).labels
    if labels is None:
        raise PatchseekError(f"{generator} makes no label map, so it has no mask to score")
    return figure_of(labels)


def resized(labels: Array, shape: tuple[int, ...]) -> Array:
    image = Image.fromarray(labels.astype(np.int32))
    nearest = image.resize((shape[1], shape[0]), Image.Resampling.NEAREST)
    return np.asarray(nearest).astype(labels.dtype)


def centred_ellipse(shape: tuple[int, ...]) -> Array:
    down, across = ((np.arange(side) + 0.5) / side - 0.5 for side in shape)
    return np.hypot(down[:, None], across) <= ELLIPSE_RADIUS


FIXED_GUESSES: dict[str, Callable[[tuple[int, ...]], Array]] = {
    "centred ellipse": centred_ellipse,
    "all ground": lambda shape: np.zeros(shape, bool),
}
