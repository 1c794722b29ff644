"""The blob that carries pictures and their regions from segmentation to the feature workers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from patchseek.bags import Array, Regions
from patchseek.blobs import map_arrays, write_arrays
from patchseek.picture import Picture
from patchseek.store import Store


def write_working(store: Store, key: str, items: Mapping[int, tuple[Picture, Regions]]) -> None:
    arrays: dict[str, Array] = {}
    for position, (picture, regions) in items.items():
        parts = {"pixels": picture.pixels, "size": np.array(picture.full_size), **vars(regions)}
        arrays |= {f"{position}.{name}": part for name, part in parts.items() if part is not None}
    write_arrays(store, key, arrays, durable=False)


def read_working(store: Store, key: str, paths: list[str]) -> dict[int, tuple[Picture, Regions]]:
    """`paths` has one item per image of the batch, also for those that did not get this far."""
    arrays = map_arrays(store, key)
    store.release(key)
    return {
        position: (
            Picture(arrays[f"{position}.pixels"], tuple(arrays[f"{position}.size"].tolist()), path),
            Regions(*(arrays.get(f"{position}.{name}") for name in ("boxes", "labels", "extra"))),
        )
        for position, path in enumerate(paths)
        if f"{position}.pixels" in arrays
    }
