"""What the two FAISS engines share: vectors in segments, with tombstones and filters beside them.

A FAISS index copies itself whole to grow, so each segment has a bounded size.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.protocol import LEADERS, ROUND_ROWS, Entries, Filter, Grouping
from index.engines.rows import Rows

SEGMENT_ROWS = 65_536
COPIED_ROWS = 65_536  # at once, while compacting


class SegmentedIndex(ABC):
    def __init__(self, size: int, segment_rows: int) -> None:
        self._size, self._segment_rows = size, segment_rows
        self._segments: list[faiss.Index] = []
        self._bounds = [0]  # each segment's first row, and then the end of the last one's room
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
            return self._rows.keys[self._nearest_rows(vector, count, where)]

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        with self._held():
            rows = self._nearest_rows(vector, count, where)
            return self._rows.keys[rows], self._vectors(rows)

    def leaders(self, vector: Floats, count: int, where: Filter, by: Grouping) -> Keys:
        """Each round searches among the groups that are still unseen, so none crowds others out."""
        with self._held():
            groups, found = self._rows.groups(by), dict[int, list[int]]()
            asked, unseen = max(min(ROUND_ROWS, 3 * LEADERS * count), count), where
            while len(found) < count:
                rows = self._nearest_rows(vector, asked, unseen)
                for row, group in zip(rows.tolist(), groups[rows].tolist(), strict=True):
                    found.setdefault(group, []).append(row)
                if len(rows) < asked:
                    break
                asked, unseen = max(ROUND_ROWS, count), self._without(where, by, frozenset(found))
            chosen = [row for rows in islice(found.values(), count) for row in rows[:LEADERS]]
            return self._rows.keys[np.array(chosen, np.int64)]

    @abstractmethod
    def _new_segment(self) -> tuple[faiss.Index, int]:
        """With the number of rows that it is to hold."""

    @abstractmethod
    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, wanted: Mask
    ) -> tuple[Floats, Keys]:
        """Scores and rows that include the segment's best `count` among the wanted."""

    @contextmanager
    def _held(self) -> Iterator[None]:
        # This holds for the calling thread alone. Helpers would spin on the network's cores.
        faiss.omp_set_num_threads(1)
        with self._lock:
            yield

    def _nearest_rows(self, vector: Floats, count: int, where: Filter) -> Keys:
        """Exactly, by scoring every row that passes."""
        passing, found = self._rows.passing(where), []
        for segment, (start, end) in zip(self._segments, pairwise(self._bounds), strict=True):
            if (wanted := passing[start:end]).any():
                scores, rows = self._search(segment, vector, count, wanted)
                found.append((scores, rows + start))
        return best_of(found, count)[1]

    def _without(self, where: Filter, by: Grouping, groups: frozenset[int]) -> Filter:
        if by == "track":
            return replace(where, excluded_tracks=where.excluded_tracks | groups)
        names = self._rows.camera_names(groups)
        return replace(where, excluded_cameras=where.excluded_cameras | names)

    def _vectors(self, rows: Keys) -> Floats:
        vectors = np.empty((len(rows), self._size), np.float32)
        numbers = np.searchsorted(self._bounds, rows, side="right") - 1
        for number in np.unique(numbers):
            own = numbers == number
            vectors[own] = self._segments[number].reconstruct_batch(
                rows[own] - self._bounds[number]
            )
        return vectors

    def _append(self, vectors: Floats) -> None:
        while len(vectors):
            filled = self._bounds[-2] + self._segments[-1].ntotal if self._segments else 0
            if not (room := self._bounds[-1] - filled):
                segment, room = self._new_segment()
                self._segments.append(segment)
                self._bounds.append(filled + room)
            self._segments[-1].add(vectors[:room])
            vectors = vectors[room:]

    def _compact(self) -> None:
        old, starts = self._segments, self._bounds[:-1]
        self._segments, self._bounds = [], [0]
        for start in starts:
            segment = old.pop(0)
            for first in range(0, segment.ntotal, COPIED_ROWS):
                count = min(COPIED_ROWS, segment.ntotal - first)
                alive = self._rows.alive[start + first :][:count]
                self._append(segment.reconstruct_n(first, count)[alive])
        self._rows.compact()


def best_of(found: list[tuple[Floats, Keys]], count: int) -> tuple[Floats, Keys]:
    """The `count` highest of several parts' scores, best first, with their rows."""
    scores = np.concatenate([np.empty(0, np.float32), *(scores for scores, _ in found)])
    rows = np.concatenate([np.empty(0, np.int64), *(rows for _, rows in found)])
    best = np.argsort(-scores, kind="stable")[:count]
    return scores[best], rows[best]


def bitmap(wanted: Mask | None) -> dict[str, faiss.IDSelector]:
    """The options of a search on the CPU among the rows that are true, or among all."""
    if wanted is None:
        return {}
    return {"sel": faiss.IDSelectorBitmap(np.packbits(wanted, bitorder="little"))}
