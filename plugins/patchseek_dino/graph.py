"""DINOv2-small as an ONNX graph."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from patchseek.bags import Array

WIDTH, HEADS, LAYERS, PATCH = 384, 6, 12, 14
MEAN = np.array([0.485, 0.456, 0.406]) * 255
DEVIATION = np.array([0.229, 0.224, 0.225]) * 255


def build_graph(weights: dict[str, Array], quantised: bool) -> onnx.ModelProto:
    nodes, constants = [], []

    def op(kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                value = value.astype(np.float32) if value.dtype == np.float64 else value
                constants.append(numpy_helper.from_array(value, f"c{len(constants)}"))
                value = constants[-1].name
            names.append(value)
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def linear(x: str, name: str, gain: Any = 1.0) -> str:
        w, b = weights[name + ".weight"].T * gain, weights[name + ".bias"] * gain
        if not quantised:
            return op("Add", op("MatMul", x, w), b)
        scale = np.maximum(np.abs(w).max(0), np.abs(w[::2] + w[1::2]).max(0)) / 127
        q = np.rint(w / scale).astype(np.int8)
        return op("DynamicQuantizeMatMul", x, q, scale, "", b, domain="com.microsoft")

    def norm(x: str, name: str) -> str:
        return op(
            "LayerNormalization",
            x,
            weights[name + ".weight"],
            weights[name + ".bias"],
            epsilon=1e-6,
        )

    w = (
        weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
        / DEVIATION[:, None]
    )
    bias = weights["embeddings.patch_embeddings.projection.bias"] - (w * MEAN[:, None]).sum(
        (0, 1, 2)
    )
    x = op("MatMul", op("Cast", "patches", to=TensorProto.FLOAT), w.reshape(-1, WIDTH))
    positions = weights["embeddings.position_embeddings"]
    x = op(
        "Concat",
        weights["embeddings.cls_token"] + positions[:, :1],
        op("Add", x, "positions"),
        axis=1,
    )
    grid = (positions[0, 1:] + bias).reshape(1, 37, 37, WIDTH).transpose(0, 3, 1, 2)
    for layer in range(LAYERS):
        p = f"encoder.layer.{layer}."
        y = norm(x, p + "norm1")
        qkv = [linear(y, p + "attention.attention." + part) for part in ("query", "key", "value")]
        y = op("MultiHeadAttention", *qkv, num_heads=HEADS, domain="com.microsoft")
        x = op(
            "Add", x, linear(y, p + "attention.output.dense", weights[p + "layer_scale1.lambda1"])
        )
        y = op("Gelu", linear(norm(x, p + "norm2"), p + "mlp.fc1"), domain="com.microsoft")
        x = op("Add", x, linear(y, p + "mlp.fc2", weights[p + "layer_scale2.lambda1"]))
    out = norm(x, "layernorm")
    constants.append(numpy_helper.from_array(grid.astype(np.float32), "grid"))
    graph = helper.make_graph(
        nodes,
        "dinov2",
        [
            helper.make_tensor_value_info("patches", TensorProto.UINT8, [1, "n", 588]),
            helper.make_tensor_value_info("positions", TensorProto.FLOAT, [1, "n", WIDTH]),
        ],
        [helper.make_tensor_value_info(out, TensorProto.FLOAT, [1, "t", WIDTH])],
        constants,
    )
    return helper.make_model(
        graph,
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
    )
