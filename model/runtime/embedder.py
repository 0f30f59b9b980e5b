"""Pixels in, descriptors out: one Protocol, on the CPU and on CUDA."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from model.errors import ModelError
from model.runtime.model_file import INPUT, Manifest, ModelFile
from model.runtime.precision import can_halve, can_quantize, to_fp16, to_int8
from model.runtime.resizing import Pixels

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


class _Session:
    """A session that is only ever given a few batch sizes. Making one runs each, to warm it."""

    def __init__(self, session: ort.InferenceSession, manifest: Manifest, sizes: Sequence[int]):
        self._session = session
        self._sizes = (manifest.fixed_batch,) if manifest.fixed_batch else sizes
        self.largest = max(self._sizes)
        for size in self._sizes:
            self.run(np.zeros((size, manifest.height, manifest.width, 3), np.uint8))

    def split(self, pixels: Pixels) -> list[Pixels]:
        return [pixels[at : at + self.largest] for at in range(0, len(pixels), self.largest)]

    def run(self, pixels: Pixels) -> Outputs:
        count = len(pixels)
        size = min(size for size in self._sizes if size >= count)
        padded = np.zeros((size, *pixels.shape[1:]), np.uint8)
        padded[:count] = pixels
        vectors, *rest = (part[:count] for part in self._session.run(None, {INPUT: padded}))
        absent = np.empty((count, 0, 0), np.float32)  # an imported model has only vectors
        return Outputs(vectors, *(rest or (absent, absent)))


class CpuEmbedder:
    """Runs one crop on each thread.

    int8 activations are scaled by their tensor's range, so crops that shared a run would move each
    other's descriptors.
    """

    device = "cpu"

    def __init__(self, model: ModelFile, threads: int, cache: Path | None = None) -> None:
        self.manifest = model.manifest
        int8 = can_quantize(model.graph)
        self.precision = "int8" if int8 else "fp32"
        options = _options()
        options.intra_op_num_threads = 1
        # Without VNNI, products of unsigned and signed bytes saturate; this avoids them there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        graph = _int8_form(model, cache) if int8 else model.graph.SerializeToString()
        session = ort.InferenceSession(graph, options, providers=[CPU])
        self._session = _Session(session, self.manifest, sizes=(1,))
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="embed")
        self.batch_size = max(4, self._session.largest) * threads

    def embed(self, pixels: Pixels) -> Outputs:
        return _joined(self._pool.map(self._session.run, self._session.split(pixels)))


class CudaEmbedder:
    """Pads each batch to one of a few sizes, as every new shape costs cuDNN a search."""

    device = "cuda"

    def __init__(self, model: ModelFile, provider: str = CUDA, sizes: Sequence[int] = CUDA_BATCHES):
        self.manifest = model.manifest
        if provider not in ort.get_available_providers():
            raise ModelError("this ONNX Runtime is built without CUDA (install the gpu extra)")
        if provider == CUDA:
            ort.preload_dlls()  # finds CUDA and cuDNN where pip put them
        half = can_halve(model.graph)
        self.precision = "fp16" if half else "fp32"
        graph = (to_fp16(model.graph) if half else model.graph).SerializeToString()
        try:
            session = ort.InferenceSession(
                graph, _options(), providers=[provider], enable_fallback=0
            )
            self._session = _Session(session, self.manifest, sizes)
        except Exception as error:  # its errors share no base class
            cause = re.search(r"CU\w+ failure [^;]*[^; ]", str(error))  # amid C++ signatures
            reason = cause[0] if cause else error
            raise ModelError(f"ONNX Runtime can't run on CUDA: {reason}") from None
        if session.get_providers()[0] != provider:
            raise ModelError("ONNX Runtime could not load CUDA, and fell back to the CPU")
        self.batch_size = self._session.largest

    def embed(self, pixels: Pixels) -> Outputs:
        return _joined(map(self._session.run, self._session.split(pixels)))


def _options() -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.log_severity_level = 3  # errors; its warnings are advice to a graph's authors
    return options


def _joined(parts: Iterable[Outputs]) -> Outputs:
    return Outputs(*(np.concatenate(column) for column in zip(*parts, strict=True)))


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
