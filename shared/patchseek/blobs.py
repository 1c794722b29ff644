"""Named arrays as blobs. The format is safetensors, which holds no code and can be mapped."""

from __future__ import annotations

import json
from collections.abc import Mapping
from mmap import mmap

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from patchseek.bags import Array, BagSet
from patchseek.mapping import map_file
from patchseek.store import Store

_KINDS = {"F": "f", "I": "i", "U": "u"}


def write_arrays(store: Store, key: str, arrays: Mapping[str, Array], durable: bool = True) -> None:
    with store.writing(key, durable) as path:
        try:
            save_file({name: np.asarray(a, order="C") for name, a in arrays.items()}, path)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def map_arrays(store: Store, key: str) -> dict[str, Array]:
    """Read-only views that share their memory with every other process that maps this blob."""
    return _arrays_in(map_file(store.local_path(key)))


def _arrays_in(memory: mmap) -> dict[str, Array]:
    header_end = 8 + int.from_bytes(memory[:8], "little")
    header = json.loads(memory[8:header_end])
    body = np.frombuffer(memory, np.uint8)[header_end:]
    return {
        name: body[slice(*entry["data_offsets"])]
        .view(_dtype(entry["dtype"]))
        .reshape(entry["shape"])
        for name, entry in header.items()
    }


def _dtype(code: str) -> str:
    return "bool" if code == "BOOL" else f"<{_KINDS[code[0]]}{int(code[1:]) // 8}"


def write_bags(store: Store, key: str, bags: BagSet) -> None:
    write_arrays(store, key, vars(bags))


def map_bags(store: Store, key: str) -> BagSet:
    return BagSet(**_arrays_in(map_file(store.local_path(key), sparingly=True)))
