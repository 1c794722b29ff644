"""Runs DINOv2-small on one view of an image."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from patchseek.bags import Array
from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek_dino.engines import EngineName, choose_engine, start_engine
from patchseek_dino.network import EPSILON, PATCH, PATCH_VALUES, WIDTH, resize_positions
from patchseek_dino.weights import fetch_model

GRIDS_REMEMBERED = 64


class Reading(NamedTuple):
    """All float32. summary and texture: (384,). patches: (rows, columns, 384)."""

    summary: Array
    patches: Array
    texture: Array


class Encoder:
    """Works on the calling thread alone. `engine` defaults to the fastest for this host."""

    def __init__(self, settings: Settings | None = None, engine: EngineName | None = None) -> None:
        settings = settings or Settings()
        self.engine = engine or choose_engine(settings.provider)
        model = fetch_model(settings, self.engine)
        try:
            arrays = load_file(model)
        except SafetensorError as error:
            raise PatchseekError(f"{model} is damaged. Delete it to have it made anew.") from error
        resize = partial(resize_positions, arrays.pop("positions"))
        self._positions = lru_cache(GRIDS_REMEMBERED)(resize)
        self._run = start_engine(arrays, self.engine, settings.provider)

    def encode(self, view: Array) -> tuple[Array, Array]:
        """The class token and the patch tokens."""
        return self.read(view)[:2]

    def read(self, view: Array) -> Reading:
        """`view` is uint8 (height, width, 3), with both sides multiples of 14."""
        rows, columns = view.shape[0] // PATCH, view.shape[1] // PATCH
        whole_patches = view.size and view.shape == (rows * PATCH, columns * PATCH, 3)
        if view.dtype != np.uint8 or not whole_patches:
            raise ValueError(
                f"A view is uint8 RGB with sides that are multiples of {PATCH}, "
                f"not {view.dtype} {view.shape}."
            )
        patches = view.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(-1, PATCH_VALUES)
        tokens, middle = self._run(patches, self._positions(rows, columns))
        middle = middle[1:] - middle[1:].mean(axis=1, keepdims=True)
        deviations = np.sqrt(np.einsum("ij,ij->i", middle, middle) / WIDTH + EPSILON)
        texture = (1 / deviations) @ middle / len(middle)
        # A copy, so that keeping the class token does not keep every patch token alive.
        return Reading(tokens[0].copy(), tokens[1:].reshape(rows, columns, WIDTH), texture)
