"""Chooses how this host runs the network. Every engine's vectors can share one index."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from patchseek.bags import Array
from patchseek.errors import PatchseekError

if TYPE_CHECKING:
    from patchseek_dino.network import Network

EngineName = Literal["avx2", "onnx-int8", "onnx-float32"]
# (patches, their position embeddings) -> the class token, then a token for each patch
Engine = Callable[[Array, Array], Array]

CPU_PROVIDER = "CPUExecutionProvider"


def choose_engine(provider: str) -> EngineName:
    if provider == CPU_PROVIDER:
        features = processor_features()
        has_dot_product = features & {"avxvnni", "avx512vnni"}
        return "avx2" if {"avx2", "fma"} <= features and not has_dot_product else "onnx-int8"

    import onnxruntime

    available = onnxruntime.get_available_providers()
    if provider not in available:
        raise PatchseekError(
            f"The execution provider {provider} is not available. This onnxruntime has "
            f"{', '.join(available)}. Set PATCHSEEK_PROVIDER to one of those, or install a "
            "build of onnxruntime that has it."
        )
    return "onnx-float32"


def processor_features() -> set[str]:
    """The instruction sets that numba will compile for. Empty if it was told to use others."""
    from llvmlite import binding

    overrides = "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_DISABLE_JIT"
    if any(name in os.environ for name in overrides):
        return set()
    try:
        return {name for name, present in binding.get_host_cpu_features().items() if present}
    except RuntimeError:  # LLVM cannot list them on every platform.
        return set()


def prepare_arrays(network: Network, engine: EngineName) -> dict[str, Array]:
    if engine == "avx2":
        from patchseek_dino.avx2.engine import pack_network

        return pack_network(network)

    from patchseek_dino.graph import build_graph

    return build_graph(network, quantised=engine == "onnx-int8")


def start_engine(arrays: dict[str, Array], engine: EngineName, provider: str) -> Engine:
    if engine == "avx2":
        from patchseek_dino.avx2.engine import Avx2Engine

        return Avx2Engine(arrays)

    from patchseek_dino.graph import OnnxEngine

    return OnnxEngine(arrays, provider)
