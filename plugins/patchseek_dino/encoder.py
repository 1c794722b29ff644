"""Runs DINOv2-small on one view of an image."""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from patchseek.bags import Array
from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek_dino.engines import EngineName, choose_engine, start_engine
from patchseek_dino.network import PATCH, PATCH_VALUES, WIDTH, resize_positions
from patchseek_dino.weights import fetch_model

GRIDS_REMEMBERED = 64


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
        """The class token (384,) and patch tokens (height / 14, width / 14, 384), as float32.

        `view` is uint8 (height, width, 3), with both sides multiples of 14.
        """
        rows, columns = view.shape[0] // PATCH, view.shape[1] // PATCH
        whole_patches = view.size and view.shape == (rows * PATCH, columns * PATCH, 3)
        if view.dtype != np.uint8 or not whole_patches:
            raise ValueError(
                f"A view is uint8 RGB with sides that are multiples of {PATCH}, "
                f"not {view.dtype} {view.shape}."
            )
        patches = view.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(-1, PATCH_VALUES)
        tokens = self._run(patches, self._positions(rows, columns))
        # A copy, so that keeping the class token does not keep every patch token alive.
        return tokens[0].copy(), tokens[1:].reshape(rows, columns, WIDTH)
