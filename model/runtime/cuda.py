"""The network on CUDA, with its backbone in fp16."""

import re
from collections.abc import Sequence

import onnxruntime as ort

from model.errors import ModelError
from model.runtime.embedder import CUDA, Outputs, blank, in_batches, padded, session_options
from model.runtime.model_file import INPUT, ModelFile
from model.runtime.precision import can_halve, to_fp16
from model.runtime.resizing import Pixels

BATCHES = (1, 8, 32, 128)


class CudaEmbedder:
    """Pads each batch to one of a few sizes, each of which has a session of its own.

    A session plans its convolutions again at every change of shape. Its plain `run` copies and
    waits on its own stream, without the GIL, where IO binding would wait for the whole device.
    """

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
        # With the backbone in fp16, TF32 would only coarsen the branches, which need fp32.
        options = {"use_tf32": "0"} if half else {}
        sizes = (manifest.fixed_batch,) if manifest.fixed_batch else sizes
        try:
            self._sessions = {size: _open(graph, provider, options) for size in sizes}
            for size in sizes:
                self._run(blank(manifest, size))
        except Exception as error:  # its errors share no base class
            cause = re.search(r"CU\w+ failure [^;]*[^; ]", str(error))  # amid C++ signatures
            reason = cause[0] if cause else error
            raise ModelError(f"ONNX Runtime can't run on CUDA: {reason}") from None
        self.batch_size = max(sizes)

    def embed(self, pixels: Pixels) -> Outputs:
        return Outputs.joined(map(self._run, in_batches(pixels, self.batch_size)))

    def _run(self, pixels: Pixels) -> Outputs:
        size = min(size for size in self._sessions if size >= len(pixels))
        results = self._sessions[size].run(None, {INPUT: padded(pixels, size)})
        return Outputs.of(results, len(pixels))


def _open(graph: bytes, provider: str, options: dict[str, str]) -> ort.InferenceSession:
    providers = [(provider, options)]
    session = ort.InferenceSession(graph, session_options(), providers, enable_fallback=0)
    if session.get_providers()[0] != provider:
        raise RuntimeError("it could not load CUDA, and fell back to the CPU")
    return session
