"""A detector's graph in ONNX Runtime, on the CPU or on CUDA."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray

from model.errors import ModelError
from model.runtime.embedder import CPU, CUDA, session_options

CUDA_BATCHES = (1, 4, 16)
CUDA_SESSIONS = 12


class Network:
    """Runs a graph with one input of the shape (B, 3, H, W). Threads may share it."""

    def __init__(self, model: onnx.ModelProto, device: str, threads: int) -> None:
        self._graph, self._device, self._threads = model.SerializeToString(), device, threads
        if device == "cuda":
            if not built_for_cuda():
                raise ModelError("this ONNX Runtime is built without CUDA (install the gpu extra)")
            ort.preload_dlls()
        self._session: Callable[[object], ort.InferenceSession]
        self._session = lru_cache(CUDA_SESSIONS)(lambda _shape: self._open())

    def run(self, batch: NDArray[np.float32], fixed_batch: int | None) -> NDArray[np.float32]:
        """Returns the first output. `fixed_batch` is the one batch size that the graph takes."""
        count, on_cuda = len(batch), self._device == "cuda"
        size = fixed_batch or (min(n for n in CUDA_BATCHES if n >= count) if on_cuda else count)
        if size > count:
            batch = np.pad(batch, [(0, size - count), (0, 0), (0, 0), (0, 0)])
        # A CUDA session plans its convolutions again at every change of shape, so each has its own.
        session = self._session(batch.shape if on_cuda else None)
        given, wanted = session.get_inputs()[0], session.get_outputs()[0]
        precision = np.float16 if given.type == "tensor(float16)" else np.float32
        (output,) = session.run([wanted.name], {given.name: batch.astype(precision, copy=False)})
        return np.asarray(output[:count], np.float32)

    def _open(self) -> ort.InferenceSession:
        options = session_options()
        options.log_severity_level = 4  # every failure is raised, so it needn't be printed too
        options.intra_op_num_threads = self._threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if self._device == "cpu":
            return ort.InferenceSession(self._graph, options, providers=[CPU])
        provider = CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}
        session = ort.InferenceSession(self._graph, options, [provider], enable_fallback=0)
        if session.get_providers()[0] != CUDA:
            raise ModelError("ONNX Runtime could not load CUDA")
        return session


def built_for_cuda() -> bool:
    return CUDA in ort.get_available_providers()


def input_shape(model: onnx.ModelProto) -> list[int | None]:
    """Returns the input's batch, channels, height and width, with None for any that is free."""
    dimensions = model.graph.input[0].type.tensor_type.shape.dim
    return [each.dim_value if each.dim_value > 0 else None for each in dimensions]


def with_free_shape(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns a copy of a YOLOX export that takes any batch size, height and width.

    The network is all convolutions. Only the declared shapes, and the reshaping of each grid to
    (B, 5 + C, -1), tie it to one size. A 0 in that target means "as the input has it".
    """
    free = onnx.ModelProto()
    free.CopyFrom(model)
    graph = free.graph
    del graph.value_info[:]
    graph.output[0].type.tensor_type.ClearField("shape")
    for axis, name in ((0, "batch"), (2, "height"), (3, "width")):
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    targets = {node.input[1] for node in graph.node if node.op_type == "Reshape"}
    for tensor in graph.initializer:
        if tensor.name in targets and list(tensor.dims) == [3]:
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.array([0, 0, -1]), tensor.name))
    return free
