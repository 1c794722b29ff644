"""Named arrays as blobs. The format is safetensors, which holds no code and can be mapped."""

from __future__ import annotations

import json
import mmap
from collections.abc import Mapping

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from patchseek.bags import Array, BagSet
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
    with store.local_path(key).open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
        memory = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    body = memory[8 + header_size :]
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
    return BagSet(**map_arrays(store, key))
