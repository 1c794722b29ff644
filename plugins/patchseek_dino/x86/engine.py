"""The forward pass."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array
from patchseek_dino.network import (
    LAYERS,
    PATCH_VALUES,
    PRECISE_LAYERS,
    TEXTURE_LAYER,
    Linear,
    Network,
)
from patchseek_dino.x86.products import (
    Packed,
    aligned_copy,
    multiply_8_bit,
    multiply_16_bit,
    pack_8_bit,
    pack_16_bit,
)
from patchseek_dino.x86.steps import apply_gelu, attend, standardise
from patchseek_dino.x86.tiles import TILE_ROWS

TOKENS_AT_ONCE = 15 * TILE_ROWS  # their hidden values stay near the processor


def pack_network(network: Network) -> dict[str, Array]:
    arrays = {
        "class_token": network.class_token,
        "final_gain": network.final_gain,
        "final_bias": network.final_bias,
    }

    def add(name: str, step: Linear, precise: bool) -> None:
        if precise:
            packed = pack_16_bit(np.ascontiguousarray(step.matrix.T), step.bias)
        else:
            packed = pack_8_bit(*step)
        arrays.update({f"{name}.{part}": array for part, array in packed._asdict().items()})

    add("embedding", network.embedding, precise=True)
    for number, layer in enumerate(network.layers):
        for name, step in layer._asdict().items():
            if isinstance(step, Linear):
                add(f"{number}.{name}", step, precise=number < PRECISE_LAYERS)
            else:
                arrays[f"{number}.{name}"] = step
    return arrays


def _copy(array: Array) -> Array:
    return aligned_copy(array.reshape(-1).view(np.int32)).view(array.dtype).reshape(array.shape)


class X86Engine:
    def __init__(self, arrays: dict[str, Array]) -> None:
        # numba allocates on 32-byte boundaries, where vector loads are fastest.
        self._arrays = arrays = {name: _copy(array) for name, array in arrays.items()}
        names = [name.removesuffix(".panels") for name in arrays if name.endswith(".panels")]
        self._packed = {
            name: Packed(*(arrays[f"{name}.{part}"] for part in Packed._fields)) for name in names
        }

    def __call__(self, patches: Array, positions: Array) -> tuple[Array, Array]:
        count = 1 + len(patches)
        padded = np.zeros((count + -count % TILE_ROWS, PATCH_VALUES), np.float32)
        padded[1:count] = patches
        tokens = self._linear(padded, "embedding")
        tokens[0] = self._arrays["class_token"]
        tokens[1:count] += positions
        for layer in range(LAYERS):
            if layer == TEXTURE_LAYER:
                middle = tokens[:count].copy()
            inputs = standardise(tokens, self._arrays[f"{layer}.attention_gain"])
            mixed = attend(self._linear(inputs, f"{layer}.query_key_value"), count)
            tokens += self._linear(mixed, f"{layer}.attention_output")
            for top in range(0, len(tokens), TOKENS_AT_ONCE):
                some = tokens[top : top + TOKENS_AT_ONCE]
                inputs = standardise(some, self._arrays[f"{layer}.mlp_gain"])
                hidden = self._linear(inputs, f"{layer}.expand")
                apply_gelu(hidden)
                some += self._linear(hidden, f"{layer}.contract")
        last = standardise(tokens[:count], self._arrays["final_gain"]) + self._arrays["final_bias"]
        return last, middle

    def _linear(self, inputs: Array, name: str) -> Array:
        packed = self._packed[name]
        return (multiply_8_bit if packed.starts.size else multiply_16_bit)(inputs, packed)
