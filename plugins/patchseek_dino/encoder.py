"""Runs DINOv2-small on one view of an image."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array
from patchseek_dino.weights import fetch_model


def _cubic(size: int) -> Array:
    at = (np.arange(size) + 0.5) * 37 / size - 0.5
    taps = np.floor(at)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - at[:, None])
    w = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    m = np.zeros((size, 37))
    np.add.at(m, (np.arange(size)[:, None], taps.clip(0, 36).astype(int)), w)
    return m


class Encoder:
    def __init__(self) -> None:
        import onnx
        import onnxruntime

        model = fetch_model()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._grid = onnx.numpy_helper.to_array(onnx.load(model).graph.initializer[-1])[0]
        self._positions: dict[tuple[int, int], Array] = {}

    def encode(self, view: Array) -> tuple[Array, Array]:
        rows, columns = view.shape[0] // 14, view.shape[1] // 14
        if (rows, columns) not in self._positions:
            p = _cubic(rows) @ self._grid @ _cubic(columns).T
            self._positions[rows, columns] = np.ascontiguousarray(
                p.reshape(384, -1).T[None], np.float32
            )
        patches = view.reshape(rows, 14, columns, 42).swapaxes(1, 2).reshape(1, -1, 588)
        tokens = self._session.run(
            None, {"patches": patches, "positions": self._positions[rows, columns]}
        )[0][0]
        return tokens[0], tokens[1:].reshape(rows, columns, 384)
