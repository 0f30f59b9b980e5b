"""The index, which is only a cache: filled from the store through a lens, and kept in step."""

import threading
from dataclasses import replace

from index.descriptors import Descriptors, Keys
from index.lens import Lens
from service.engine import Engine
from service.store.change_log import ChangeLog, Changes
from service.store.store import Store


class View:
    """The gallery through one lens. A query keeps to one view from start to end."""

    def __init__(self, engine: Engine, store: Store, log: ChangeLog, lens: Lens) -> None:
        self.lens, self.index, self.position = lens, engine.index.empty(), 0

        def fetch(keys: Keys) -> tuple[Keys, Descriptors]:
            stored = store.descriptors(keys)
            return stored.keys, lens.apply(stored.described, stored.cameras)

        self.searcher = replace(engine, index=self.index).searcher(fetch, lens.learned)
        for changes in log.everything():
            self.apply(changes)

    def apply(self, changes: Changes) -> None:
        if len(changes.removed):
            self.index.remove(changes.removed)
        added = changes.added
        self.index.add(replace(added, vectors=self.lens.vectors(added.vectors, added.cameras)))
        self.position = changes.position


class Finder:
    def __init__(self, engine: Engine, store: Store, log: ChangeLog, lens: Lens) -> None:
        self._sources, self._log = (engine, store, log), log
        self._following, self._refitting = threading.Lock(), threading.Lock()
        self.view = View(*self._sources, lens)

    def __len__(self) -> int:
        return len(self.view.index)

    def catch_up(self) -> None:
        """On return, the index reflects every transaction that ended before the call."""
        with self._following:
            self._catch_up(self.view)

    def refit(self, lens: Lens) -> None:
        """Fill a second index, while the first serves."""
        with self._refitting:
            fresh = View(*self._sources, lens)
            with self._following:
                self._catch_up(fresh)
                self.view = fresh

    def trim_log(self) -> None:
        """Not while a second index, which will need the log, is being filled."""
        if self._refitting.acquire(blocking=False):
            try:
                self._log.forget(self.view.position)
            finally:
                self._refitting.release()

    def _catch_up(self, view: View) -> None:
        for changes in self._log.after(view.position):
            view.apply(changes)
