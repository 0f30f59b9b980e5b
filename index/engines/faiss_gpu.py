"""Exact search on a GPU, over vectors kept as fp16.

FAISS's flat GPU index ignores selectors, can't delete, and returns at most 2,048 rows.
"""

from collections.abc import Callable
from typing import Self

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.segments import SEGMENT_ROWS, SegmentedIndex

MAX_K = 2048
SCRATCH_BYTES = 256 * 2**20


class NoGpuError(Exception):
    pass


class GpuIndex(SegmentedIndex):
    engine = "faiss-gpu"

    def __init__(
        self,
        size: int,
        new_segment: Callable[[], faiss.Index],
        segment_rows: int = SEGMENT_ROWS,
        max_k: int = MAX_K,
    ) -> None:
        super().__init__(size, segment_rows)
        self._make_segment, self._max_k = new_segment, max_k

    def __del__(self) -> None:
        with self._lock:  # freeing a segment uses FAISS's resources too
            self._segments.clear()

    def empty(self) -> Self:
        other = type(self)(self._size, self._make_segment, self._segment_rows, self._max_k)
        other._lock = self._lock  # they share FAISS's resources, which are for one thread at a time
        return other

    @classmethod
    def on_cuda(cls, size: int, check_driver: Callable[[], object]) -> Self:
        """FAISS aborts the process on a driver's fault, so `check_driver` must raise on one."""
        if not hasattr(faiss, "StandardGpuResources"):
            raise NoGpuError("this FAISS is built without GPU support (a GPU needs the gpu extra)")
        check_driver()
        if faiss.get_num_gpus() < 1:
            raise NoGpuError("FAISS finds no CUDA device")
        try:
            resources = faiss.StandardGpuResources()
            resources.setTempMemory(SCRATCH_BYTES)
            config = faiss.GpuIndexFlatConfig()
            config.useFloat16 = True
            trial = faiss.GpuIndexFlatIP(resources, size, config)
            trial.add(np.eye(2, size, dtype=np.float32))
            trial.search(np.eye(1, size, dtype=np.float32), 1)
        except RuntimeError as error:
            raise NoGpuError(f"FAISS can't search on the GPU: {error}") from None
        return cls(size, lambda: faiss.GpuIndexFlatIP(resources, size, config))

    def _new_segment(self) -> tuple[faiss.Index, int]:
        return self._make_segment(), self._segment_rows

    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, wanted: Mask
    ) -> tuple[Floats, Keys]:
        passing = int(np.count_nonzero(wanted))
        k = min(count + len(wanted) - passing, len(wanted), self._max_k)
        (scores,), (rows,) = segment.search(vector[None], k)
        kept = (rows >= 0) & wanted[rows]
        if np.count_nonzero(kept) >= min(count, passing):
            return scores[kept], rows[kept]
        # Rows that aren't wanted crowded out those that are: fetch the latter and score them here.
        rows = np.flatnonzero(wanted)
        return segment.reconstruct_batch(rows) @ vector, rows
