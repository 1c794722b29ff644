"""Checks for generators. Each docstring is shown on failure, so it says what to change."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Bag
from patchseek.conformance.arrays import copied
from patchseek.contract import check_bag, check_boxes, check_regions, shape_of
from patchseek.errors import PluginError
from patchseek.generator import Generator
from patchseek.picture import Picture


def painted(height: int, width: int, seed: int = 0) -> Picture:
    """Coloured blocks under noise."""
    rng = np.random.default_rng(seed)
    blocks = rng.integers(0, 216, (3, 4, 3))
    pixels = blocks[np.arange(height)[:, None] * 3 // height, np.arange(width) * 4 // width]
    return Picture.of((pixels + rng.integers(0, 40, pixels.shape)).astype(np.uint8), f"{seed}.png")


def _ordinary(seed: int = 0) -> Picture:
    return painted(90, 120, seed)


def _bag(
    generator: Generator, picture: Picture, writable: bool = True, second: Generator | None = None
) -> Bag:
    """As in the services, `describe` gets nothing of `segment` but a copy of its result."""
    generator.fetch()
    picture = picture.shrunk(generator.working_size)
    regions = check_regions(generator.segment(copied(picture, writable)))
    if regions.boxes is not None:
        check_boxes(regions.boxes, len(regions.boxes), "Regions.boxes")
    return check_bag((second or generator).describe(*copied([picture, regions], writable)))


def _same_shape(generator: Generator, *bags: Bag) -> None:
    usual = shape_of(_bag(generator, _ordinary()))
    for bag in bags:
        if shape_of(bag) != usual:
            raise PluginError(f"it gave {shape_of(bag)}, but for another picture {usual}")


def _are_equal(one: Bag, other: Bag) -> bool:
    return all(map(np.array_equal, vars(one).values(), vars(other).values()))


def shapes(generator: Generator) -> None:
    """Return a Bag of finite numbers, with vectors of one length for every picture."""
    size = generator.working_size
    if not isinstance(size, int) or size < 1:
        raise PluginError(f"working_size must be a number of pixels, not {size!r}")
    _same_shape(generator, _bag(generator, painted(size, max(1, size * 2 // 3), seed=1)))


def boxes_inside(generator: Generator) -> None:
    """Give boxes as (x0, y0, x1, y1), in fractions of the picture's width and height."""
    for picture in (painted(40, 150), painted(150, 40)):
        bag = _bag(generator, picture)
        check_boxes(bag.region_boxes(), len(bag.instances))


def repeatable(generator: Generator) -> None:
    """Seed random numbers inside each call, and keep nothing from one picture to the next."""
    first, _, again = (_bag(generator, _ordinary(seed)) for seed in (0, 1, 0))
    if not _are_equal(first, again):
        raise PluginError("the same picture gave two different bags")


def separate_stages(generator: Generator) -> None:
    """`segment` and `describe` run in different processes: hand everything over in Regions."""
    other = type(generator)(generator.options.model_dump(mode="json"))
    other.fetch()
    if not _are_equal(_bag(generator, _ordinary(), second=other), _bag(generator, _ordinary())):
        raise PluginError("a second instance described the same regions differently")


def tells_pictures_apart(generator: Generator) -> None:
    """Let the vectors depend on the pixels, or nothing can be ranked."""
    one, other = (_bag(generator, _ordinary(seed)).instances for seed in (0, 1))
    if np.array_equal(one, other):
        raise PluginError("two different pictures gave the same vectors")


def one_pixel(generator: Generator) -> None:
    """A picture may be 1 x 1: enlarge it first, or return it as a single region."""
    _same_shape(generator, _bag(generator, painted(1, 1)))


def plain_pictures(generator: Generator) -> None:
    """A picture may be all black, white or grey: guard divisions by a spread or a length, and
    return one region if you find none."""
    plain = (Picture.of(np.full((48, 64, 3), level, np.uint8)) for level in (0, 128, 255))
    _same_shape(generator, *(_bag(generator, picture) for picture in plain))


def thin_pictures(generator: Generator) -> None:
    """A picture may be one or two pixels high or wide: use max(1, ...) on sizes and steps."""
    _same_shape(generator, *(_bag(generator, painted(*size)) for size in ((1, 200), (200, 2))))


def read_only_input(generator: Generator) -> None:
    """The pixels and regions are read-only: work on `.copy()`."""
    _bag(generator, _ordinary(), writable=False)
    generator.describe_box(copied(_ordinary(), writable=False), (0.2, 0.2, 0.8, 0.8))


def drawn_boxes(generator: Generator) -> None:
    """`describe_box` must give vectors like those of `describe`, even for a box of one pixel.
    The crop that it describes by default has no path."""
    generator.fetch()
    boxes = ((0.1, 0.2, 0.6, 0.9), (0.995, 0.995, 1.0, 1.0))
    _same_shape(generator, *(check_bag(generator.describe_box(_ordinary(), box)) for box in boxes))


CHECKS = (
    shapes,
    boxes_inside,
    repeatable,
    separate_stages,
    tells_pictures_apart,
    one_pixel,
    plain_pictures,
    thin_pictures,
    read_only_input,
    drawn_boxes,
)
