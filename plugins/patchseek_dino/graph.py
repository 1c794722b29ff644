"""The network as an ONNX graph, for any processor or provider that onnxruntime supports."""

from __future__ import annotations

from typing import Any

import numpy as np

from patchseek.bags import Array
from patchseek.errors import PatchseekError
from patchseek_dino.network import (
    EPSILON,
    HEADS,
    PATCH_VALUES,
    PRECISE_LAYERS,
    TEXTURE_LAYER,
    WIDTH,
    Linear,
    Network,
)

FUSED_OPERATORS = "com.microsoft"


def build_graph(network: Network, quantised: bool) -> dict[str, Array]:
    graph = _Graph()
    patches = graph.linear("patches", network.embedding, quantised=False)
    patches = graph.node("Add", patches, "positions")
    tokens = graph.node("Concat", network.class_token[None], patches, axis=1)
    for number, layer in enumerate(network.layers):
        if number == TEXTURE_LAYER:
            middle = tokens
        rounded = quantised and number >= PRECISE_LAYERS
        inputs = graph.standardise(tokens, layer.attention_gain)
        parts = zip(*(np.split(array, 3, axis=-1) for array in layer.query_key_value), strict=True)
        mixed = graph.node(
            "MultiHeadAttention",
            *(graph.linear(inputs, Linear(*part), rounded) for part in parts),
            num_heads=HEADS,
            scale=1.0,
            domain=FUSED_OPERATORS,
        )
        tokens = graph.node("Add", tokens, graph.linear(mixed, layer.attention_output, rounded))
        hidden = graph.linear(graph.standardise(tokens, layer.mlp_gain), layer.expand, rounded)
        hidden = graph.node("Gelu", hidden, domain=FUSED_OPERATORS)
        tokens = graph.node("Add", tokens, graph.linear(hidden, layer.contract, rounded))
    tokens = graph.node("Add", graph.standardise(tokens, network.final_gain), network.final_bias)
    return {"onnx": np.frombuffer(graph.serialised(tokens, middle), np.uint8)}


def round_to_8_bits(matrix: Array) -> tuple[Array, Array]:
    """int8 weights and a scale for each column.

    Without VNNI, x86 adds the products of two neighbouring rows in 16 bits and clips the sum.
    Keeping each such pair of weights within 128 rules that out, as 255 * 128 < 2**15.
    """
    peak = np.maximum(np.abs(matrix).max(axis=0), np.abs(matrix[::2] + matrix[1::2]).max(axis=0))
    scales = np.maximum(peak / 127, np.finfo(np.float32).tiny)
    return np.rint(matrix / scales).astype(np.int8), scales


class OnnxEngine:
    def __init__(self, arrays: dict[str, Array], provider: str) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(arrays["onnx"].tobytes(), options, [provider])
        # When a provider's libraries are missing, onnxruntime only warns and uses the CPU.
        if provider not in self._session.get_providers():
            raise PatchseekError(
                f"The execution provider {provider} is installed but did not start. "
                "Check its drivers and libraries, or unset PATCHSEEK_PROVIDER."
            )

    def __call__(self, patches: Array, positions: Array) -> tuple[Array, Array]:
        inputs = {"patches": patches[None].astype(np.float32), "positions": positions[None]}
        last, middle = self._session.run(None, inputs)
        return last[0], middle[0]


class _Graph:
    """Collects nodes. Each method returns the name of its result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper

        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, inputs: str, step: Linear, quantised: bool) -> str:
        if not quantised:
            return self.node("Add", self.node("MatMul", inputs, step.matrix), step.bias)
        matrix, scales = round_to_8_bits(step.matrix)
        no_zero_point = ""
        operands = inputs, matrix, scales, no_zero_point, step.bias
        return self.node("DynamicQuantizeMatMul", *operands, domain=FUSED_OPERATORS)

    def standardise(self, tokens: str, gain: Array) -> str:
        return self.node("LayerNormalization", tokens, gain, epsilon=EPSILON)

    def serialised(self, *results: str) -> bytes:
        from onnx import TensorProto, helper

        def sequence(name: str, length: str, width: int) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, length, width])

        inputs = [sequence("patches", "n", PATCH_VALUES), sequence("positions", "n", WIDTH)]
        outputs = [sequence(name, "tokens", WIDTH) for name in results]
        graph = helper.make_graph(self._nodes, "dinov2_small", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(FUSED_OPERATORS, 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()

    def _constant(self, value: Array) -> str:
        from onnx import numpy_helper

        self._constants.append(numpy_helper.from_array(value, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
