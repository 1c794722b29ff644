"""What a plugin's results must look like. Each message says what to change."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from patchseek.bags import Array, Bag, Regions
from patchseek.errors import PluginError

MAX_BAG_VALUES = 4_000_000
MAX_LABEL_PIXELS = 512 * 512
_BOX_SLACK = 1e-4


def numbers(value: object, what: str, shape: tuple[int | None, ...] | None = None) -> Array:
    """`value` if it is an array of finite numbers. None in `shape` allows any length but 0."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        found = value.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise PluginError(f"{what} must be a numpy array of numbers, not {found}")
    if shape is not None and (
        value.ndim != len(shape)
        or any(n == 0 if s is None else n != s for n, s in zip(value.shape, shape, strict=True))
    ):
        wanted = ", ".join("1 or more" if size is None else str(size) for size in shape)
        raise PluginError(f"{what} must have the shape ({wanted}), not {value.shape}")
    if not np.isfinite(value).all():
        raise PluginError(f"{what} must be finite: look for a division by zero or an empty mean")
    return value


def check_boxes(boxes: object, count: int | None, what: str = "boxes") -> Array:
    checked = numbers(boxes, what, (count, 4))
    if checked.size and (checked.min() < -_BOX_SLACK or checked.max() > 1 + _BOX_SLACK):
        raise PluginError(f"{what} must be fractions from 0 to 1: divide by the width and height")
    if (checked[:, 2:] <= checked[:, :2]).any():
        raise PluginError(f"{what} must be (x0, y0, x1, y1) with x0 < x1 and y0 < y1")
    return checked


def check_first_scores(scores: object, count: int, allowed: Array) -> int:
    """How many allowed rows have a score. Only rows after the first `count` may be at -inf."""
    if isinstance(scores, np.ndarray) and scores.shape == allowed.shape and count < len(allowed):
        is_open = scores == -np.inf
        depth = int(np.count_nonzero(allowed & ~is_open))
        if depth >= min(count, int(np.count_nonzero(allowed))):
            numbers(scores[~is_open], "the scores")
            return depth
    numbers(scores, "the scores", allowed.shape)
    return int(np.count_nonzero(allowed))


def check_regions(regions: object) -> Regions:
    if not isinstance(regions, Regions):
        raise PluginError(f"segment must return Regions, not {type(regions).__name__}")
    for name, part in vars(regions).items():
        if part is not None:
            numbers(part, f"Regions.{name}")
    return regions


def check_bag(bag: object) -> Bag:
    if not isinstance(bag, Bag):
        raise PluginError(f"describe must return a Bag, not {type(bag).__name__}")
    instances = numbers(bag.instances, "Bag.instances", (None, None))
    if instances.size > MAX_BAG_VALUES:
        raise PluginError(f"Bag.instances may hold {MAX_BAG_VALUES:,} values: use fewer regions")
    if instances.dtype.itemsize > 4 and np.abs(instances).max() > np.finfo(np.float32).max:
        raise PluginError("Bag.instances must fit float32: scale them down")
    if bag.whole is not None:
        numbers(bag.whole, "Bag.whole", (None,))
    if bag.boxes is not None:
        check_boxes(bag.boxes, len(instances), "Bag.boxes")
    if bag.labels is not None:
        labels = numbers(bag.labels, "Bag.labels", (None, None))
        if labels.dtype.kind not in "iu" or labels.min() < -1 or labels.max() >= len(instances):
            raise PluginError("Bag.labels must be integers: an instance's position, or -1")
        if labels.size > MAX_LABEL_PIXELS:
            raise PluginError(f"Bag.labels may have {MAX_LABEL_PIXELS:,} pixels: shrink the map")
    return bag


def shape_of(bag: Bag) -> str:
    """All bags of an index must agree on this."""
    return f"{bag.instances.shape[1]} values an instance and {len(bag.whole_vector())} an image"


def check_prepared(prepared: object) -> Mapping[str, Array]:
    if not isinstance(prepared, Mapping) or not all(
        isinstance(name, str) and isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
        for name, array in prepared.items()
    ):
        raise PluginError("prepare must return a dict from names to numpy arrays of numbers")
    return prepared
