"""Patchseek's public API. Names load on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from patchseek.bags import Bag as Bag
    from patchseek.bags import BagSet as BagSet
    from patchseek.bags import Box as Box
    from patchseek.bags import Regions as Regions
    from patchseek.client import Client as Client
    from patchseek.errors import PatchseekError as PatchseekError
    from patchseek.generator import Generator as Generator
    from patchseek.hooks import hookimpl as hookimpl
    from patchseek.index import Index as Index
    from patchseek.learner import Example as Example
    from patchseek.learner import Learner as Learner
    from patchseek.learner import Model as Model
    from patchseek.one_function import describer as describer
    from patchseek.one_function import segmenter as segmenter
    from patchseek.picture import Picture as Picture
    from patchseek.plugin import PluginOptions as PluginOptions

_HOMES = {
    "Bag": "bags",
    "BagSet": "bags",
    "Box": "bags",
    "Client": "client",
    "Example": "learner",
    "Generator": "generator",
    "Index": "index",
    "Learner": "learner",
    "Model": "learner",
    "PatchseekError": "errors",
    "Picture": "picture",
    "PluginOptions": "plugin",
    "Regions": "bags",
    "describer": "one_function",
    "hookimpl": "hooks",
    "segmenter": "one_function",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'patchseek' has no attribute {name!r}")
    return getattr(import_module(f"patchseek.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
