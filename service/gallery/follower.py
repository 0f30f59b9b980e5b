"""Keeps the index, which is only a cache, in step with the store."""

import threading

from index.protocol import Index
from service.store.store import Store


class Follower:
    def __init__(self, store: Store, index: Index) -> None:
        self._store, self._index = store, index
        self._position = 0
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """On return, the index reflects every transaction that ended before the call."""
        with self._lock:
            for changes in self._store.changes_after(self._position):
                if len(changes.removed):
                    self._index.remove(changes.removed)
                self._index.add(changes.added)
                self._position = changes.position
