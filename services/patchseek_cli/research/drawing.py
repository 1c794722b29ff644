"""A generator's regions, drawn beside the picture."""

from __future__ import annotations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image
from skimage.segmentation import find_boundaries

from patchseek import Bag, Picture
from patchseek.bags import Array
from patchseek.label_maps import region_means
from patchseek_cli.research.figures import resized

PANEL_SIDE = 480
DOTS_PER_INCH = 120
OUTLINE = np.array([255, 235, 0], np.uint8)


def draw_stages(picture: Picture, stages: dict[str, Array]) -> Figure:
    """The picture, then each label map painted in its regions' mean colours."""
    pixels = _fitted(picture)
    titles = [f"{n}. {title}" for n, title in enumerate(["Picture", *stages], 1)]
    figure, panels = _panels(pixels, titles)
    for axes, labels in zip(panels[1:], stages.values(), strict=True):
        axes.imshow(_painted(pixels, labels))
    return figure


def draw_regions(picture: Picture, bag: Bag) -> Figure:
    """The picture, the regions' outlines if the bag has a label map, and their boxes."""
    pixels, count = _fitted(picture), len(bag.instances)
    outlines = [] if bag.labels is None else ["Outlines", "Mean colours"]
    figure, panels = _panels(pixels, ["Picture", *outlines, f"Boxes ({count})"])
    if bag.labels is not None:
        edges = find_boundaries(resized(bag.labels, pixels.shape))
        panels[1].imshow(np.where(edges[..., None], OUTLINE, pixels))
        panels[2].imshow(_painted(pixels, bag.labels))
    size = np.array(pixels.shape[1::-1])
    for number, box in enumerate(np.unique(bag.region_boxes(), axis=0)):
        # Boxes often share an edge, so each is drawn a little further in.
        inset = np.minimum(1 + 2 * (number % 4), (box[2:] - box[:2]) * size / 4)
        (left, top), (right, bottom) = box[:2] * size + inset, box[2:] * size - inset
        colour = colormaps["tab10"](number % 10)
        outline = Rectangle((left, top), right - left, bottom - top, fill=False, color=colour)
        panels[-1].add_patch(outline)
    return figure


def _fitted(picture: Picture) -> Array:
    image = Image.fromarray(picture.pixels)
    width, height = (max(round(side * PANEL_SIDE / max(image.size)), 1) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))


def _panels(pixels: Array, titles: list[str]) -> tuple[Figure, list[Axes]]:
    height, width = np.array(pixels.shape[:2]) / DOTS_PER_INCH
    size = max(width, 2.4) * len(titles), height + 0.5
    figure = Figure(size, DOTS_PER_INCH, layout="constrained")
    panels = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(panels, titles, strict=True):
        axes.imshow(pixels)
        axes.set_title(title, parse_math=False)
        axes.set_axis_off()
    return figure, panels


def _painted(pixels: Array, labels: Array) -> Array:
    """White where there is no region, and black along the boundaries."""
    labels = resized(labels, pixels.shape)
    numbers = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
    painted = region_means(numbers, pixels)[numbers].round().astype(np.uint8)
    painted[labels < 0] = 255
    painted[find_boundaries(numbers + 1, mode="inner")] //= 3
    return painted
