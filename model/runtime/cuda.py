"""The network on CUDA, with its backbone in fp16."""

import re
import threading
from collections.abc import Sequence

import numpy as np
import onnxruntime as ort

from model.errors import ModelError
from model.runtime.embedder import CUDA, Outputs, blank, in_batches, padded, session_options
from model.runtime.model_file import INPUT, ModelFile
from model.runtime.precision import can_halve, to_fp16
from model.runtime.resizing import Pixels

BATCHES = (1, 8, 32, 128)


class CudaEmbedder:
    """Pads each batch to one of a few sizes, as every new shape costs cuDNN a search."""

    device = "cuda"
    streams = 2  # one batch is gathered and padded while the other runs

    def __init__(self, model: ModelFile, provider: str = CUDA, sizes: Sequence[int] = BATCHES):
        self.manifest = manifest = model.manifest
        if provider not in ort.get_available_providers():
            raise ModelError("this ONNX Runtime is built without CUDA (a GPU needs the gpu extra)")
        if provider == CUDA:
            ort.preload_dlls()  # finds CUDA and cuDNN where pip put them
        half = can_halve(model.graph)
        self.precision = "fp16" if half else "fp32"
        graph = (to_fp16(model.graph) if half else model.graph).SerializeToString()
        sizes = (manifest.fixed_batch,) if manifest.fixed_batch else sizes
        memory = "cuda" if provider == CUDA else "cpu"
        try:
            session = ort.InferenceSession(
                graph, session_options(), providers=[provider], enable_fallback=0
            )
            if session.get_providers()[0] != provider:
                raise RuntimeError("it could not load CUDA, and fell back to the CPU")
            self._slots = {size: _Slot(session, blank(manifest, size), memory) for size in sizes}
        except Exception as error:  # its errors share no base class
            cause = re.search(r"CU\w+ failure [^;]*[^; ]", str(error))  # amid C++ signatures
            reason = cause[0] if cause else error
            raise ModelError(f"ONNX Runtime can't run on CUDA: {reason}") from None
        self.batch_size = max(sizes)

    def embed(self, pixels: Pixels) -> Outputs:
        return Outputs.joined(map(self._run, in_batches(pixels, self.batch_size)))

    def _run(self, pixels: Pixels) -> Outputs:
        size = min(size for size in self._slots if size >= len(pixels))
        return Outputs.of(self._slots[size].run(padded(pixels, size)), len(pixels))


class _Slot:
    """One batch size, with its input and outputs bound in the device's memory. Starts warm."""

    def __init__(self, session: ort.InferenceSession, pixels: Pixels, memory: str) -> None:
        self._session, self._binding = session, session.io_binding()
        self._input = ort.OrtValue.ortvalue_from_numpy(pixels, memory)
        self._binding.bind_ortvalue_input(INPUT, self._input)
        for output in session.get_outputs():
            self._binding.bind_output(output.name, memory)  # the first run allocates it
        self._lock = threading.Lock()
        self.run(pixels.copy())

    def run(self, pixels: Pixels) -> list[np.ndarray]:
        with self._lock:
            self._input.update_inplace(pixels)
            self._binding.synchronize_inputs()
            self._session.run_with_iobinding(self._binding)
            self._binding.synchronize_outputs()
            return [array.copy() for array in self._binding.copy_outputs_to_cpu()]
