"""The network on the CPU, in int8 where the model file allows it."""

import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import onnxruntime as ort

from model.runtime.embedder import CPU, Outputs, blank, in_batches, padded, session_options
from model.runtime.model_file import INPUT, ModelFile
from model.runtime.precision import to_int8
from model.runtime.resizing import Pixels

BATCH = 4  # fewer read the weights too often; more outgrow a core's cache
LONE_THREADS = 4  # a crop's matrices are too small to share out further
CROWDED_SECONDS = 0.25  # after calls have overlapped, more are expected for this long
INT8_RECIPE = b"2"  # raise it when `to_int8` changes, so that cached copies are made again


class CpuEmbedder:
    """Gives each batch one thread, as that wastes the least; but a lone call gets several."""

    device = "cpu"

    def __init__(self, model: ModelFile, threads: int, cache: Path | None = None) -> None:
        self.manifest = manifest = model.manifest
        self.precision = "int8" if manifest.ranges else "fp32"
        self.batch_size, self.streams = manifest.fixed_batch or BATCH, threads
        graph = _int8_form(model, cache) if manifest.ranges else model.graph.SerializeToString()
        self._narrow = open_session(graph, threads=1)
        self._wide = (
            open_session(graph, min(threads, LONE_THREADS)) if threads > 1 else self._narrow
        )
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="embed")
        self._calls: set[int] = set()
        self._crowded_until = 0.0
        for session in (self._narrow, self._wide):
            self._run(session, blank(manifest, 1))

    def embed(self, pixels: Pixels) -> Outputs:
        if len(pixels) > self.batch_size:
            batches = in_batches(pixels, self.batch_size)
            return Outputs.joined(self._pool.map(partial(self._run, self._narrow), batches))
        self._calls.add(threading.get_ident())
        if len(self._calls) > 1:
            self._crowded_until = time.monotonic() + CROWDED_SECONDS
        try:
            alone = time.monotonic() > self._crowded_until
            return self._run(self._wide if alone else self._narrow, pixels)
        finally:
            self._calls.remove(threading.get_ident())

    def _run(self, session: ort.InferenceSession, pixels: Pixels) -> Outputs:
        batch = padded(pixels, self.manifest.fixed_batch or len(pixels))
        return Outputs.of(session.run(None, {INPUT: batch}), len(pixels))


def open_session(graph: bytes, threads: int) -> ort.InferenceSession:
    options = session_options()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # as each run ends
    return ort.InferenceSession(graph, options, providers=[CPU])


def _int8_form(model: ModelFile, cache: Path | None) -> bytes:
    """A cached copy is its own digest followed by the graph, so a damaged one is made again."""
    salt = INT8_RECIPE + model.manifest.id.encode()
    if cache and cache.exists():
        saved = cache.read_bytes()
        if saved[:32] == hashlib.sha256(salt + saved[32:]).digest():
            return saved[32:]
    graph: bytes = to_int8(model).SerializeToString()
    if cache:
        with suppress(OSError):  # a full disk needn't keep the gallery from being searched
            cache.write_bytes(hashlib.sha256(salt + graph).digest() + graph)
    return graph
