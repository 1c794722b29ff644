"""A generator from one function: a label map or features, with a stock part as the other half."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from pydantic import create_model

from patchseek import stock
from patchseek.bags import Array, Bag, Regions
from patchseek.contract import numbers
from patchseek.errors import PluginError
from patchseek.generator import Generator
from patchseek.index import Metric
from patchseek.label_maps import bag_of_labels
from patchseek.picture import Picture
from patchseek.plugin import PluginOptions

MAX_REGIONS = 1024
Function = Callable[..., Array]
Decorator = Callable[[Function], type[Generator]]
Part = TypeVar("Part")


class OneFunction(Generator):
    """The registry takes these from a plugin's module without a hook."""

    function: ClassVar[Function]
    size: ClassVar[int]

    @property
    def working_size(self) -> int:
        return self.size

    def call(self, *arguments: Array) -> Array:
        return type(self).function(*arguments, **dict(self.options))


class _Segmenting(OneFunction):
    describer_type: ClassVar[type[stock.Describer]]

    @cached_property
    def describer(self) -> stock.Describer:
        return self.describer_type()

    def fetch(self) -> None:
        self.describer.fetch()

    def warm_up(self) -> None:
        self.describer.describe(np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), int))

    def model_fingerprint(self) -> str:
        return f"{self.describer.fingerprint()} at {self.size}"

    def segment(self, picture: Picture) -> Regions:
        return Regions(labels=_renumbered(self.call(picture.pixels)))

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        assert regions.labels is not None
        instances, whole = self.describer.describe(picture.pixels, regions.labels)
        return bag_of_labels(instances, regions.labels, whole)


class _Describing(OneFunction):
    stock_segmenter: ClassVar[Function]

    def model_fingerprint(self) -> str:
        return f"{type(self).stock_segmenter.__name__} at {self.size}"

    def segment(self, picture: Picture) -> Regions:
        return Regions(labels=_renumbered(type(self).stock_segmenter(picture.pixels)))

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        labels = regions.labels
        assert labels is not None
        features = numbers(self.call(picture.pixels, labels), "the features")
        if features.ndim == 3 and features.size:
            features = stock.pool(labels, features)
        elif features.ndim != 2 or len(features) != labels.max() + 1:
            raise PluginError(
                f"the features must have a row for each of the {labels.max() + 1} regions, or be "
                f"a (height, width, channels) map, not {features.shape}"
            )
        return bag_of_labels(features, labels)


def segmenter(
    name: str, *, describer: str = "dino", version: str = "1", working_size: int | None = None
) -> Decorator:
    """Make a generator of `function(pixels) -> label map`. Further parameters become options."""
    part = _stock_part(stock.DESCRIBERS, describer, "describer")
    size = working_size or part.working_size
    declared = {"version": version, "metric": part.metric, "size": size, "describer_type": part}
    return lambda function: _subclass(_Segmenting, name, function, 1, declared)


def describer(
    name: str,
    *,
    segmenter: str = "slic",
    metric: Metric = "euclidean",
    version: str = "1",
    working_size: int = 256,
) -> Decorator:
    """Make a generator of `function(pixels, labels) -> features`, as rows or as a map."""
    part = _stock_part(stock.SEGMENTERS, segmenter, "segmenter")
    declared = {"version": version, "metric": metric, "size": working_size, "stock_segmenter": part}
    return lambda function: _subclass(_Describing, name, function, 2, declared)


def _stock_part(parts: Mapping[str, Part], name: str, what: str) -> Part:
    if name not in parts:
        raise PluginError(f"no stock {what} is called {name!r}; choose from {', '.join(parts)}")
    return parts[name]


def _subclass(
    base: type[OneFunction], name: str, function: Function, inputs: int, declared: dict[str, Any]
) -> type[Generator]:
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    has_default = [parameter.default is not parameter.empty for parameter in parameters]
    if len(parameters) < inputs or not all(has_default[inputs:]):
        wanted = ", ".join(("pixels", "labels")[:inputs])
        raise PluginError(f"{function.__name__} must take ({wanted}), then options with defaults")
    fields: dict[str, Any] = {
        one.name: (
            type(one.default) if one.annotation is one.empty else one.annotation,
            one.default,
        )
        for one in parameters[inputs:]
    }
    namespace = declared | {
        "name": name,
        "function": function,
        "Options": create_model("Options", __base__=PluginOptions, **fields),
        "__doc__": function.__doc__,
        "__module__": function.__module__,
    }
    return type(function.__name__, (base,), namespace)


def _renumbered(labels: object) -> Array:
    """Regions counted from 0 without gaps. A map with no region at all becomes one region."""
    given = numbers(labels, "the label map", (None, None))
    if given.dtype.kind == "f":
        raise PluginError("the label map must hold integers: round it, then use .astype(int)")
    values, positions = np.unique(given, return_inverse=True)
    outside = np.count_nonzero(values < 0)
    if len(values) - outside > MAX_REGIONS:
        raise PluginError(f"the label map may have {MAX_REGIONS:,} regions: merge the small ones")
    if outside == len(values):
        return np.zeros(given.shape, np.int16)
    return np.maximum(positions.reshape(given.shape) - outside, -1).astype(np.int16)
