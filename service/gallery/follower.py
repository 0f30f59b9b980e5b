"""Keeps the index, which is only a cache, in step with the store."""

import threading

from index.protocol import Index
from service.store.change_log import ChangeLog, Changes


class Follower:
    def __init__(self, log: ChangeLog, index: Index) -> None:
        """Fills the index, which has to be empty."""
        self._log, self._index = log, index
        self.position = 0
        self._lock = threading.Lock()
        for changes in log.everything():
            self._apply(changes)

    def catch_up(self) -> None:
        """On return, the index reflects every transaction that ended before the call."""
        with self._lock:
            for changes in self._log.after(self.position):
                self._apply(changes)

    def _apply(self, changes: Changes) -> None:
        if len(changes.removed):
            self._index.remove(changes.removed)
        self._index.add(changes.added)
        self.position = changes.position
