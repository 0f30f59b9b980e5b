"""A shared index, with its latest changes kept beside it in this process.

A read that waits for Milvus's latest writes takes 200 to 400 ms. Searches here wait for nothing:
whatever Milvus may not show yet is searched in memory.
"""

import threading
from dataclasses import replace

import numpy as np

from index.descriptors import Floats, Keys
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Entries, Filter, Grouping, SharedIndex

MOST_EXCLUDED = 5000  # keys in one filter; past that, the store's records weed out the deleted


class LayeredIndex:
    def __init__(self, shared: SharedIndex, size: int) -> None:
        self.shared, self.engine = shared, shared.engine
        self.position = 0  # in the source's log, of the changes that are being made
        self._recent = CpuIndex(size)
        self._added: dict[int, int] = {}  # by key, the position at which it was added
        self._removed: dict[int, int] = {}
        self._lock = threading.Lock()

    def add(self, entries: Entries) -> None:
        with self._lock:
            self._recent.add(entries)
            self._added |= dict.fromkeys(entries.keys.tolist(), self.position)

    def remove(self, keys: Keys) -> None:
        with self._lock:
            self._recent.remove(keys)
            self._removed |= dict.fromkeys(keys.tolist(), self.position)

    def forget(self, position: int) -> None:
        """Drop the changes up to a position that searches of the shared index are known to show."""
        with self._lock:
            if shown := [key for key, at in self._added.items() if at <= position]:
                self._recent.remove(np.array(shown, np.int64))
            self._added = {key: at for key, at in self._added.items() if at > position}
            self._removed = {key: at for key, at in self._removed.items() if at > position}

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        return self.neighbourhood(vector, count, where)[0]

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        recent = self._recent.neighbourhood(vector, count, where)  # first, or `forget` could race
        shared = self.shared.neighbourhood(vector, count, self._without_removed(where))
        keys, vectors = np.append(recent[0], shared[0]), np.vstack([recent[1], shared[1]])
        rows = np.unique(keys, return_index=True)[1]
        best = rows[np.argsort(-(vectors[rows] @ vector), kind="stable")[:count]]
        return keys[best], vectors[best]

    def leaders(self, vector: Floats, count: int, where: Filter, by: Grouping) -> Keys:
        recent = self._recent.leaders(vector, count, where, by)
        shared = self.shared.leaders(vector, count, self._without_removed(where), by)
        return np.union1d(recent, shared)

    def _without_removed(self, where: Filter) -> Filter:
        with self._lock:
            removed = frozenset(self._removed if len(self._removed) <= MOST_EXCLUDED else ())
        return replace(where, excluded_keys=where.excluded_keys | removed)
