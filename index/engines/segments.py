"""What the two FAISS engines share: vectors in segments, with tombstones and filters beside them.

A FAISS index copies itself whole to grow, so each segment has a bounded size.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.protocol import LEADERS, ROUND_ROWS, Entries, Filter, Grouping
from index.engines.rows import Rows

SEGMENT_ROWS = 65_536


class SegmentedIndex(ABC):
    def __init__(self, size: int, segment_rows: int) -> None:
        self._size, self._segment_rows = size, segment_rows
        self._segments: list[faiss.Index] = []  # all full, but for the last
        self._rows = Rows()
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return self._rows.living

    def add(self, entries: Entries) -> None:
        with self._held():
            self._append(entries.vectors)
            self._rows.append(entries)

    def remove(self, keys: Keys) -> None:
        with self._held():
            self._rows.bury(keys)
            if self._rows.mostly_buried():
                self._compact()

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        with self._held():
            return self._rows.keys[self._nearest_rows(vector, count, self._rows.passing(where))]

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        with self._held():
            rows = self._nearest_rows(vector, count, self._rows.passing(where))
            return self._rows.keys[rows], self._vectors(rows)

    def leaders(self, vector: Floats, count: int, where: Filter, by: Grouping) -> Keys:
        """Each round searches among the groups that are still unseen, so none crowds others out."""
        with self._held():
            groups, unseen = self._rows.groups(by), self._rows.passing(where)
            found: dict[int, list[int]] = {}
            while len(found) < count and unseen.any():
                rows = self._nearest_rows(vector, max(ROUND_ROWS, count), unseen)
                for row, group in zip(rows.tolist(), groups[rows].tolist(), strict=True):
                    found.setdefault(group, []).append(row)
                if len(found) < count:
                    unseen &= ~np.isin(groups, np.unique(groups[rows]))
            chosen = [row for rows in islice(found.values(), count) for row in rows[:LEADERS]]
            return self._rows.keys[np.array(chosen, np.int64)]

    @abstractmethod
    def _new_segment(self) -> faiss.Index: ...

    @abstractmethod
    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, wanted: Mask
    ) -> tuple[Floats, Keys]:
        """Scores and rows that include the segment's best `count` among the wanted."""

    def _candidates(self, vector: Floats, count: int, passing: Mask) -> Mask:
        """The rows that are worth scoring in full."""
        return passing

    @contextmanager
    def _held(self) -> Iterator[None]:
        # This holds for the calling thread alone. Helpers would spin on the network's cores.
        faiss.omp_set_num_threads(1)
        with self._lock:
            yield

    def _nearest_rows(self, vector: Floats, count: int, passing: Mask) -> Keys:
        candidates = self._candidates(vector, count, passing.copy())
        scores, rows = [np.empty(0, np.float32)], [np.empty(0, np.int64)]
        for number, wanted in enumerate(self._by_segment(candidates)):
            if wanted.any():
                found = self._search(self._segments[number], vector, count, wanted)
                scores.append(found[0])
                rows.append(found[1] + number * self._segment_rows)
        return np.concatenate(rows)[np.argsort(-np.concatenate(scores), kind="stable")[:count]]

    def _vectors(self, rows: Keys) -> Floats:
        vectors = np.empty((len(rows), self._size), np.float32)
        numbers, within = np.divmod(rows, self._segment_rows)
        for number in np.unique(numbers):
            own = numbers == number
            vectors[own] = self._segments[number].reconstruct_batch(within[own])
        return vectors

    def _append(self, vectors: Floats) -> None:
        while len(vectors):
            if not self._segments or self._segments[-1].ntotal == self._segment_rows:
                self._segments.append(self._new_segment())
            room = self._segment_rows - self._segments[-1].ntotal
            self._segments[-1].add(vectors[:room])
            vectors = vectors[room:]

    def _compact(self) -> None:
        old, self._segments = self._segments, []
        for alive in self._by_segment(self._rows.alive):
            segment = old.pop(0)
            self._append(segment.reconstruct_n(0, segment.ntotal)[alive])
        self._rows.compact()

    def _by_segment(self, mask: Mask) -> list[Mask]:
        step = self._segment_rows
        return [mask[start : start + step] for start in range(0, len(mask), step)]


def only(mask: Mask) -> faiss.SearchParameters:
    """For a search on the CPU among the rows that are true."""
    return faiss.SearchParameters(sel=faiss.IDSelectorBitmap(np.packbits(mask, bitorder="little")))
