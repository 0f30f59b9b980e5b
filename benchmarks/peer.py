"""Intel's re-identification models behind our interface. They need `pip install openvino`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from index.descriptors import unit
from model.runtime.embedder import Outputs
from model.runtime.model_file import Manifest
from model.runtime.resizing import Pixels

# Importing OpenVINO's converter would start its telemetry; only the runtime is needed.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]


class PeerEmbedder:
    """On OpenVINO, set for throughput on all cores."""

    device = "cpu"
    precision = "fp32"
    batch_size = 128
    streams = 1

    def __init__(self, xml: Path) -> None:
        import openvino

        settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "THROUGHPUT"}
        network = openvino.Core().compile_model(xml, "CPU", settings)
        self._queue = openvino.AsyncInferQueue(network)
        self._queue.set_callback(_keep)
        *_, height, width = network.input().shape
        size = network.output().shape[1]
        self.manifest = Manifest(xml.stem, "peer", height, width, "bilinear", size, (0, 0), 0)

    def embed(self, pixels: Pixels) -> Outputs:
        vectors = np.empty((len(pixels), self.manifest.vector_size), np.float32)
        for crop, vector in zip(pixels, vectors, strict=True):
            bgr = crop[None, :, :, ::-1].transpose(0, 3, 1, 2)
            self._queue.start_async(np.ascontiguousarray(bgr, np.float32), vector)
        self._queue.wait_all()
        return Outputs.of([unit(vectors)], len(pixels))


def _keep(request: Any, vector: np.ndarray) -> None:
    vector[:] = request.get_output_tensor().data.ravel()
