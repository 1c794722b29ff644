"""Chooses how this host runs the network. Every engine's vectors can share one index."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from patchseek.bags import Array
from patchseek.errors import PatchseekError

if TYPE_CHECKING:
    from patchseek_dino.network import Network

EngineName = Literal["avx2", "avx512", "onnx-int8", "onnx-float32"]
# (patches, their position embeddings) -> the tokens after the last layer and before TEXTURE_LAYER.
# Each has the class token, then a token for each patch.
Engine = Callable[[Array, Array], tuple[Array, Array]]

CPU_PROVIDER = "CPUExecutionProvider"


def choose_engine(provider: str) -> EngineName:
    if provider == CPU_PROVIDER:
        own = x86_engine()
        # onnxruntime can use the 256-bit dot product, which the AVX2 kernels cannot.
        is_outdone = own == "avx2" and "avxvnni" in processor_features()
        return "onnx-int8" if own is None or is_outdone else own

    import onnxruntime

    available = onnxruntime.get_available_providers()
    if provider not in available:
        raise PatchseekError(
            f"The execution provider {provider} is not available. This onnxruntime has "
            f"{', '.join(available)}. Set PATCHSEEK_PROVIDER to one of those, or install a "
            "build of onnxruntime that has it."
        )
    return "onnx-float32"


def x86_engine() -> EngineName | None:
    """The one form in which Patchseek's own kernels compile on this host."""
    features = processor_features()
    if {"avx512vnni", "avx512bw"} <= features:
        return "avx512"
    return "avx2" if {"avx2", "fma"} <= features else None


def processor_features() -> set[str]:
    """The instruction sets that numba will compile for, as far as they are known."""
    from llvmlite import binding

    if "NUMBA_DISABLE_JIT" in os.environ:
        return set()
    if (named := os.environ.get("NUMBA_CPU_FEATURES")) is not None:
        return {name[1:] for name in named.split(",") if name.startswith("+")}
    if "NUMBA_CPU_NAME" in os.environ or "NUMBA_ENABLE_AVX" in os.environ:
        return set()
    try:
        return {name for name, present in binding.get_host_cpu_features().items() if present}
    except RuntimeError:  # LLVM cannot list them on every platform.
        return set()


def prepare_arrays(network: Network, engine: EngineName) -> dict[str, Array]:
    if engine.startswith("avx"):
        from patchseek_dino.x86.engine import pack_network

        return pack_network(network)

    from patchseek_dino.graph import build_graph

    return build_graph(network, quantised=engine == "onnx-int8")


def start_engine(arrays: dict[str, Array], engine: EngineName, provider: str) -> Engine:
    if engine.startswith("avx"):
        from patchseek_dino.x86.engine import X86Engine

        return X86Engine(arrays)

    from patchseek_dino.graph import OnnxEngine

    return OnnxEngine(arrays, provider)
