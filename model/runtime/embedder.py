"""Pixels in, descriptors out: one Protocol, on the CPU and on CUDA."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from model.errors import ModelError
from model.runtime.model_file import INPUT, OUTPUTS, Manifest, ModelFile
from model.runtime.pictures import Pixels
from model.runtime.precision import can_quantize, to_fp16, to_int8

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CUDA_BATCHES = (1, 8, 32, 128)
INT8_RECIPE = b"1"  # raise it when `to_int8` changes, so that cached copies are made again


class Outputs(NamedTuple):
    vectors: NDArray[np.float32]  # (B, ≤512), unit length
    stripes: NDArray[np.float32]  # (B, 8, C), each of unit length
    regions: NDArray[np.float32]  # (B, R, 5): x1, y1, x2, y2 in fractions of the crop, and weight


class Embedder(Protocol):
    manifest: Manifest
    device: str
    precision: str
    batch_size: int  # the most that one call should be given, for speed and fairness

    def embed(self, pixels: Pixels) -> Outputs:
        """`pixels` is (B, height, width, 3). No crop's result depends on the others."""


class CpuEmbedder:
    """Runs one crop on each thread.

    int8 activations are scaled by their tensor's range, so crops that shared a run would move each
    other's descriptors.
    """

    device = "cpu"

    def __init__(self, model: ModelFile, threads: int, cache: Path | None = None):
        self.manifest = model.manifest
        self.batch_size = 4 * threads
        int8 = can_quantize(model.graph)
        self.precision = "int8" if int8 else "fp32"
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        # Without VNNI, products of unsigned and signed bytes saturate; this avoids them there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        graph = _int8_form(model, cache) if int8 else model.graph.SerializeToString()
        self._session = ort.InferenceSession(graph, options, providers=[CPU])
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="embed")
        self.embed(_blank(self.manifest, 1))

    def embed(self, pixels: Pixels) -> Outputs:
        return joined(list(self._pool.map(self._run, pixels[:, None])))

    def _run(self, pixels: Pixels) -> Outputs:
        return Outputs(*self._session.run(OUTPUTS, {INPUT: pixels}))


class CudaEmbedder:
    """Pads each batch to one of a few sizes, as every new shape costs cuDNN a search."""

    device = "cuda"
    precision = "fp16"

    def __init__(self, model: ModelFile, provider: str = CUDA, sizes: Sequence[int] = CUDA_BATCHES):
        self.manifest = model.manifest
        self._sizes = sizes
        self.batch_size = max(sizes)
        if provider not in ort.get_available_providers():
            raise ModelError("this ONNX Runtime is built without CUDA (install the gpu extra)")
        if provider == CUDA:
            ort.preload_dlls()  # finds CUDA and cuDNN where pip put them
        graph = to_fp16(model.graph).SerializeToString()
        try:
            self._session = ort.InferenceSession(graph, providers=[provider], enable_fallback=0)
            for size in sizes:
                self.embed(_blank(self.manifest, size))
        except Exception as error:  # its errors share no base class
            raise ModelError(f"ONNX Runtime can't run on CUDA: {error}") from None
        if self._session.get_providers()[0] != provider:
            raise ModelError("ONNX Runtime could not load CUDA, and fell back to the CPU")

    def embed(self, pixels: Pixels) -> Outputs:
        starts = range(0, len(pixels), self.batch_size)
        return joined([self._run(pixels[start : start + self.batch_size]) for start in starts])

    def _run(self, pixels: Pixels) -> Outputs:
        padded = _blank(self.manifest, min(size for size in self._sizes if size >= len(pixels)))
        padded[: len(pixels)] = pixels
        results = self._session.run(OUTPUTS, {INPUT: padded})
        return Outputs(*(result[: len(pixels)] for result in results))


def joined(parts: Sequence[Outputs]) -> Outputs:
    return Outputs(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _blank(manifest: Manifest, count: int) -> Pixels:
    return np.zeros((count, manifest.height, manifest.width, 3), np.uint8)


def _int8_form(model: ModelFile, cache: Path | None) -> bytes:
    """A cached copy is its own digest followed by the graph, so a damaged one is made again."""
    salt = INT8_RECIPE + model.manifest.id.encode()
    if cache and cache.exists():
        saved = cache.read_bytes()
        if saved[:32] == hashlib.sha256(salt + saved[32:]).digest():
            return saved[32:]
    graph: bytes = to_int8(model.graph).SerializeToString()
    if cache:
        cache.write_bytes(hashlib.sha256(salt + graph).digest() + graph)
    return graph
