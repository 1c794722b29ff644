"""Bags for a list of images, kept on disk so that each image is described once."""

from __future__ import annotations

import hashlib
import inspect
import sys
import time
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm import tqdm

from patchseek import Bag, Generator
from patchseek.blobs import map_arrays, write_arrays
from patchseek.contract import check_bag, shape_of
from patchseek.errors import PluginError, UnreadableImageError
from patchseek.plugin import digest_of
from patchseek.reading import read_picture
from patchseek.store import FolderStore


@dataclass
class Described:
    """By file: its bag and the seconds that the generator took, or why it could not be read."""

    bags: dict[str, Bag] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)


def describe_all(generator: Generator, folder: Path, files: list[str], cache: Path) -> Described:
    generator.fetch()
    store, recipe, described = FolderStore(cache), _recipe(generator), Described()
    for file in tqdm(files, f"Describing with {generator.name}", leave=False, disable=None):
        try:
            key = f"{recipe}/{digest_of(file, _digest(folder / file))}"
            try:
                arrays = {name: array.copy() for name, array in map_arrays(store, key).items()}
            except (FileNotFoundError, ValueError):
                picture = read_picture(folder / file, generator.working_size, file)
                began = time.perf_counter()
                bag = generator.generate(picture)
                arrays = {"seconds": np.array([time.perf_counter() - began])}
                arrays |= {n: part for n, part in vars(check_bag(bag)).items() if part is not None}
                write_arrays(store, key, arrays, durable=False)
        except UnreadableImageError as error:
            described.unreadable[file] = str(error)
            continue
        described.seconds[file] = float(arrays.pop("seconds")[0])
        described.bags[file] = Bag(**arrays)
    if len(shapes := sorted(set(map(shape_of, described.bags.values())))) > 1:
        raise PluginError(f"{generator} gave bags of {shapes[0]}, and of {shapes[1]}")
    return described


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise UnreadableImageError(error.strerror) from None


def _recipe(generator: Generator) -> str:
    """Covers the generator's source, since a researcher edits it without raising its version."""
    sources: set[Path] = set()
    for base in inspect.getmro(type(generator)):
        module = sys.modules[base.__module__.partition(".")[0]]
        if module.__name__ == "patchseek":
            continue
        for folder in getattr(module, "__path__", []):
            sources.update(Path(folder).rglob("*.py"))
        if file := getattr(module, "__file__", None):
            sources.add(Path(file))
    code = sorted(map(_digest, sources))
    return digest_of(version("patchseek"), generator.fingerprint(), code)
