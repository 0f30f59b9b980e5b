"""The index, which is only a cache: kept in step with the store, and replaced when it can't be."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from index.adaptation.site_transform import SiteTransform
from index.engines.protocol import IndexDownError, SharedIndex
from service.domain.errors import RefusalError
from service.inference.engine import Engine
from service.search.views import SharedView, View
from service.store.change_log import ChangeLog, OutOfStepError
from service.store.store import Store

log = logging.getLogger(__name__)

PASSING = (IndexDownError, SQLAlchemyError, RefusalError)
WAIT_SECONDS = 2  # of a query, for an index that is catching up
SIBLINGS_SECONDS = 5  # for the other replicas to leave a shared index that has been replaced


class IndexSync:
    def __init__(self, engine: Engine, store: Store, log: ChangeLog, lens: SiteTransform) -> None:
        self._engine, self._store, self._log = engine, store, log
        self._following, self._refitting = threading.RLock(), threading.RLock()
        self._owed = self._paid = 0  # calls to catch up that failed or were put off; made good
        self._tidy_at = float("inf")
        self.view = self._fill(lens)

    def __len__(self) -> int:
        return len(self.view.index)

    def current(self) -> View:
        """A view that lacks nothing that this server has acknowledged."""
        if self._paid < self._owed:
            if not self._following.acquire(timeout=WAIT_SECONDS):
                raise IndexDownError("the index is unavailable, or catching up with the store")
            try:
                self.catch_up()
            finally:
                self._following.release()
        return self.view

    def catch_up(self) -> None:
        """On return, the index reflects every transaction that ended before the call."""
        with self._following:
            owed = self._owed
            try:
                self._store.tenure.check()
                self.view.catch_up()
            except Exception:
                self._owed += 1
                raise
            self._paid = owed

    def written(self) -> None:
        """Catch up now if the index is well. A write stands either way, and queries wait for it."""
        if self._paid < self._owed:
            self._owed += 1
        else:
            with suppress(*PASSING):
                self.catch_up()

    def follow(self) -> None:
        """Catch up, by filling a new index if need be."""
        try:
            self.catch_up()
        except OutOfStepError:
            log.warning("The index is out of step with the store, and is being filled again")
            with self._refitting:
                self.refit(self.view.lens)

    def refit(self, lens: SiteTransform) -> None:
        """Fill a second index, while the first serves."""
        with self._refitting:
            fresh = self._fill(lens)
            with self._following:
                fresh.catch_up()
                self.view = fresh

    def drop_old_indexes(self, is_saved: Callable[[SiteTransform], bool]) -> None:
        """Those of earlier lenses and models, which would keep deleted crops' vectors."""
        view = self.view
        if time.monotonic() > self._tidy_at and isinstance(view, SharedView):
            with self._log.index_lock():
                if is_saved(view.lens):  # else someone may be filling the next one
                    view.index.drop_siblings()
                    self._tidy_at = float("inf")

    def trim_log(self) -> None:
        """Not while a second index, which will need the log, is being filled."""
        if self._refitting.acquire(blocking=False):
            try:
                self._log.forget(self.view.position)
            finally:
                self._refitting.release()

    def _fill(self, lens: SiteTransform) -> View:
        index, rest = self._engine.index, (self._engine, self._store, self._log, lens)
        view: View
        if isinstance(index, SharedIndex):
            name = lens.digest(self._engine.embedder.manifest.id)
            view = SharedView(index.named(f"passerby_{self._store.tenure.gallery_id}", name), *rest)
        else:
            view = View(index.empty(), *rest)
        view.fill()
        view.catch_up()
        self._tidy_at = time.monotonic() + SIBLINGS_SECONDS
        return view
