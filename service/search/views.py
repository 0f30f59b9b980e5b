"""The gallery through one site transform: an index, filled from the store and following its log."""

import time
from dataclasses import replace

import numpy as np

from index.adaptation.site_transform import SiteTransform
from index.descriptors import Keys
from index.engines.layered import LayeredIndex
from index.engines.protocol import Bookmark, Entries, Index, SharedIndex
from index.looks import Looks
from index.scoring.search import Candidates, Searcher
from index.scoring.verdict import Calibration, Judge
from model.runtime.model_file import Manifest
from service.store.change_log import ChangeLog, Changes, OutOfStepError
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.saved_index import SavedIndex

LOCK_SECONDS = 2  # for which a server keeps its turn at a shared index


class View:
    """A query keeps to one view from start to end. This one's index is its own."""

    def __init__(
        self,
        index: Index,
        manifest: Manifest,
        database: Database,
        transform: SiteTransform,
        crops: int,
    ) -> None:
        self.index, self.transform = index, transform
        self._store, self._log = DescriptorStore(database, manifest), ChangeLog(database, manifest)
        name = transform.digest(manifest.id)
        self.saved = SavedIndex(database, self._log, name, self._transformed)
        self.position = self._highest_key = 0
        self.removals = 0
        self._calibration = calibration = Calibration.of(manifest.calibration)
        self.looks = Looks(
            manifest.vector_size, calibration.stranger if calibration else None, crops
        )
        share = manifest.stripe_share if transform.stripe_share is None else transform.stripe_share
        self.searcher = Searcher(index, self.fetch, share, self.judge)

    @property
    def needed_position(self) -> int:
        """The log has to be kept from here on."""
        return self.position

    def fetch(self, keys: Keys) -> Candidates:
        stored = self._store.fetch(keys)
        return replace(stored, described=self.transform.apply(stored.described, stored.cameras))

    def judge(self) -> Judge:
        return Judge(self.looks.crowd(), self._calibration)

    def fill(self) -> None:
        self.position, self._highest_key = self._log.ends()
        self._sample_looks()
        for entries in self.saved.read(self._highest_key):
            self.index.add(entries)

    def catch_up(self) -> None:
        """Raises `OutOfStepError` if only a new view will do."""
        more = True
        while more:
            changes, more = self._log.after(self.position)
            if changes:
                self._apply(changes)

    def _sample_looks(self) -> None:
        after, looks = 0, self.looks
        while len((drawn := self._log.stretch(after, self._highest_key, looks.lot_limit)).keys):
            looks.add(drawn, self._transformed(drawn).vectors)
            after = int(drawn.keys[-1])

    def _apply(self, changes: Changes) -> None:
        keys = changes.added.keys
        if len(outdated := np.append(changes.removed, keys[keys <= self._highest_key])):
            self.index.remove(outdated)
            self.looks.remove(outdated)
        transformed = self._transformed(changes.added)
        self.index.add(transformed)
        self.looks.add(changes.added, transformed.vectors)
        self._highest_key = int(keys.max(initial=self._highest_key))
        self.removals += len(changes.removed)
        self.position = changes.position

    def _transformed(self, entries: Entries) -> Entries:
        return replace(entries, vectors=self.transform.vectors(entries.vectors, entries.cameras))


class SharedView(View):
    """Servers take turns to move a shared index on, and its bookmark says what the next step is.

    So they share the work, a kill loses one step, and no one's late write undoes a deletion.
    Meanwhile each server keeps the changes that the shared index doesn't show yet.
    """

    index: LayeredIndex
    _shown = 0  # the position that searches of the shared index are known to show

    @property
    def shared(self) -> SharedIndex:
        return self.index.shared

    @property
    def needed_position(self) -> int:
        return min(self.position, self._shown)

    def fill(self) -> None:
        while self._take_turn(may_fill=True):
            pass
        if (mark := self.shared.bookmark(wait=True)) is None or mark.filled_to is not None:
            raise OutOfStepError
        self.position = self._shown = mark.position
        self._highest_key = self._log.ends()[1]
        self._sample_looks()

    def push(self) -> bool:
        """Write the latest changes to the shared index. Returns whether more are waiting."""
        self.index.forget(self._shown)
        more = self._take_turn(may_fill=False)
        self._shown = self.shared.shown.position if self.shared.shown else self._shown
        return more

    def _apply(self, changes: Changes) -> None:
        self.index.position = changes.position
        super()._apply(changes)

    def _take_turn(self, may_fill: bool) -> bool:
        shared, deadline = self.shared, time.monotonic() + LOCK_SECONDS
        with self._log.index_lock():
            end, last = self._log.ends()
            mark = shared.bookmark()
            lost = mark is None or not self._log.reaches(mark.position)
            if not may_fill and (lost or (mark and mark.filled_to is not None)):
                raise OutOfStepError
            if mark is None or lost:
                shared.start(mark := Bookmark(end, 0))
            start = mark
            while (mark.position < end or mark.filled_to is not None) and (
                time.monotonic() < deadline
            ):
                mark = self._step(mark, last)
            if mark != start:
                shared.mark(mark)
        return mark.position < end or mark.filled_to is not None

    def _step(self, mark: Bookmark, last: int) -> Bookmark:
        if changes := self._log.after(mark.position)[0]:
            self.shared.remove(changes.removed)
            self.shared.add(self._transformed(changes.added))
            mark = mark._replace(position=changes.position)
        if mark.filled_to is None:
            return mark
        stretch = self._log.stretch(mark.filled_to, last)
        self.shared.add(self._transformed(stretch))
        return mark._replace(filled_to=int(stretch.keys[-1]) if len(stretch.keys) else None)
