"""The gallery through one lens: an index, filled from the store and then following its log."""

from dataclasses import replace

from index.adaptation.site_transform import SiteTransform
from index.descriptors import Descriptors, Keys
from index.engines.protocol import Bookmark, Index, SharedIndex
from service.inference.engine import Engine
from service.store.change_log import ChangeLog, Changes, OutOfStepError
from service.store.store import Store


class View:
    """A query keeps to one view from start to end. This one's index is its own."""

    def __init__(
        self, index: Index, engine: Engine, store: Store, log: ChangeLog, lens: SiteTransform
    ) -> None:
        self.index, self.lens, self.position, self._log = index, lens, 0, log

        def fetch(keys: Keys) -> tuple[Keys, Descriptors]:
            stored = store.descriptors(keys)
            return stored.keys, lens.apply(stored.described, stored.cameras)

        self.searcher = replace(engine, index=index).searcher(fetch, lens.learned)

    def fill(self) -> None:
        self.position, last = self._log.ends()
        after = 0
        while len((stretch := self._log.stretch(after, last)).keys):
            self._apply(Changes(self.position, stretch))
            after = int(stretch.keys[-1])

    def catch_up(self) -> None:
        """Raises `OutOfStepError` if only a new view will do."""
        while True:
            changes, more = self._log.after(self.position)
            if changes:
                self._apply(changes)
            if not more:
                return

    def _apply(self, changes: Changes) -> None:
        if len(changes.removed):
            self.index.remove(changes.removed)
        added = changes.added
        self.index.add(replace(added, vectors=self.lens.vectors(added.vectors, added.cameras)))
        self.position = changes.position


class SharedView(View):
    """Servers take turns, a step each, and the index's bookmark says what the next step is.

    So they share the work, a kill loses one step, and no one's late write undoes a deletion.
    """

    index: SharedIndex

    def fill(self) -> None:
        while True:
            with self._log.index_lock():
                end, last = self._log.ends()
                mark = self.index.bookmark()
                if mark is None or not self._log.reaches(mark.position):
                    self.index.start(mark := Bookmark(end, 0))
                self.position = mark.position
                if mark.filled_to is None:
                    return
                if changes := self._log.after(self.position)[0]:
                    self._apply(changes)
                stretch = self._log.stretch(mark.filled_to, last)
                self._apply(Changes(self.position, stretch))
                filled_to = int(stretch.keys[-1]) if len(stretch.keys) else None
                self.index.mark(Bookmark(self.position, filled_to))

    def catch_up(self) -> None:
        end, _ = self._log.ends()
        self._read_bookmark()
        while self.position < end:
            with self._log.index_lock():
                self._read_bookmark()
                if changes := self._log.after(self.position)[0]:
                    self._apply(changes)
                    self.index.mark(Bookmark(self.position, None))

    def _read_bookmark(self) -> None:
        mark = self.index.bookmark()
        if mark is None or mark.filled_to is not None:
            raise OutOfStepError
        self.position = mark.position
