"""Exact search on a GPU.

FAISS's flat GPU index ignores selectors, can't delete, returns at most 2,048 rows, and copies
itself whole on each add. So vectors live in segments of bounded size, and filters and deletions
are applied here.
"""

import threading
from collections.abc import Callable
from typing import Self

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.protocol import Entries, Filter
from index.rows import Rows

MAX_K = 2048
SEGMENT_ROWS = 65_536
SCRATCH_BYTES = 256 * 2**20


class NoGpuError(Exception):
    pass


class GpuIndex:
    engine = "faiss-gpu"

    def __init__(
        self,
        size: int,
        new_segment: Callable[[], faiss.Index],
        segment_rows: int = SEGMENT_ROWS,
        max_k: int = MAX_K,
    ) -> None:
        self._size, self._new_segment = size, new_segment
        self._segment_rows, self._max_k = segment_rows, max_k
        self._segments: list[faiss.Index] = []  # all full, but for the last
        self._rows = Rows()
        self._lock = threading.Lock()

    @classmethod
    def on_cuda(cls, size: int) -> Self:
        if not hasattr(faiss, "StandardGpuResources"):
            raise NoGpuError("this FAISS is built without GPU support (install the gpu extra)")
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

    def __len__(self) -> int:
        return int(np.count_nonzero(self._rows.alive))

    def add(self, entries: Entries) -> None:
        with self._lock:
            self._append(entries.vectors)
            self._rows.append(entries)

    def remove(self, keys: Keys) -> None:
        with self._lock:
            self._rows.bury(keys)
            if self._rows.mostly_buried():
                old, self._segments = self._segments, []
                for alive in self._by_segment(self._rows.alive):
                    segment = old.pop(0)
                    self._append(segment.reconstruct_n(0, segment.ntotal)[alive])
                self._rows.compact()

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        with self._lock:
            scores, rows = [np.empty(0, np.float32)], [np.empty(0, np.int64)]
            for number, passing in enumerate(self._by_segment(self._rows.passing(where))):
                if passing.any():
                    found = self._search(self._segments[number], vector, count, passing)
                    scores.append(found[0])
                    rows.append(found[1] + number * self._segment_rows)
            best = np.argsort(-np.concatenate(scores), kind="stable")[:count]
            return self._rows.keys[np.concatenate(rows)[best]]

    def sample(self, count: int) -> Floats:
        with self._lock:
            numbers, rows = np.divmod(self._rows.spread(count), self._segment_rows)
            parts = [
                self._segments[n].reconstruct_batch(rows[numbers == n]) for n in np.unique(numbers)
            ]
            return np.concatenate([np.empty((0, self._size), np.float32), *parts])

    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, passing: Mask
    ) -> tuple[Floats, Keys]:
        """Scores and rows that include the segment's best `count` that pass."""
        wanted = np.flatnonzero(passing)
        k = min(count + len(passing) - len(wanted), len(passing), self._max_k)
        (scores,), (rows,) = segment.search(vector[None], k)
        kept = (rows >= 0) & passing[rows]
        if np.count_nonzero(kept) >= min(count, len(wanted)):
            return scores[kept], rows[kept]
        # Rows that don't pass crowded out those that do: fetch the latter and score them here.
        return segment.reconstruct_batch(wanted) @ vector, wanted

    def _append(self, vectors: Floats) -> None:
        while len(vectors):
            if not self._segments or self._segments[-1].ntotal == self._segment_rows:
                self._segments.append(self._new_segment())
            room = self._segment_rows - self._segments[-1].ntotal
            self._segments[-1].add(vectors[:room])
            vectors = vectors[room:]

    def _by_segment(self, mask: Mask) -> list[Mask]:
        step = self._segment_rows
        return [mask[start : start + step] for start in range(0, len(mask), step)]
