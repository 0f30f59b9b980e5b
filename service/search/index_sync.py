"""The index, which is only a cache: kept in step with the store, and replaced when it can't be."""

import logging
import threading
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from index.adaptation.site_transform import SiteTransform
from index.engines.layered import LayeredIndex
from index.engines.protocol import IndexDownError, LocalIndex, SharedIndex
from service.inference.engine import Engine
from service.search.views import SharedView, View
from service.store.cameras import Cameras
from service.store.change_log import OutOfStepError
from service.store.database import Database
from service.store.gallery import GalleryRow

log = logging.getLogger(__name__)

SAVED_FROM = 100_000  # crops
PIECES_AT_ONCE = 4
WAIT_SECONDS = 2  # of a query, for an index that is catching up


class IndexSync:
    def __init__(self, engine: Engine, database: Database, transform: SiteTransform) -> None:
        self._index, self._manifest = engine.index, engine.embedder.manifest
        self._database, self._cameras = database, Cameras(database)
        self._family = f"passerby_{GalleryRow(database).state().id}"
        self._following, self._refitting = threading.RLock(), threading.RLock()
        self._owed = self._paid = 0  # calls to catch up that failed or were put off; made good
        self._fault: IndexDownError | None = None  # of the last push to a shared index
        self._filling_from: int | None = None
        self.view = self._fill(transform)

    def current(self) -> View:
        """A view that lacks nothing that this server has acknowledged."""
        if isinstance(self._fault, OutOfStepError):
            raise OutOfStepError
        if self._paid < self._owed:
            if not self._following.acquire(timeout=WAIT_SECONDS):
                raise IndexDownError("the index is unavailable, or catching up with the store")
            try:
                self.catch_up()
            finally:
                self._following.release()
        return self.view

    def check_ready(self) -> None:
        if self._fault:
            raise IndexDownError(str(self._fault))
        self.current()
        self.catch_up()

    def catch_up(self) -> None:
        """On return, the index reflects every transaction that ended before the call."""
        with self._following:
            owed = self._owed
            try:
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
            with suppress(IndexDownError, SQLAlchemyError):
                self.catch_up()

    def follow(self) -> None:
        """Catch up with what other servers have written, by filling a new index if need be."""
        try:
            self.catch_up()
        except OutOfStepError:
            self._fill_again()

    def push(self) -> bool:
        """Move a shared index on. Returns whether more is waiting."""
        if not isinstance(view := self.view, SharedView):
            return False
        try:
            more, self._fault = view.push(), None
        except OutOfStepError as error:
            self._fault = error
            self._fill_again()
            return True
        except IndexDownError as error:
            self._fault = error
            raise
        return more

    def refit(self, transform: SiteTransform | None = None) -> None:
        """Fill a second index, while the first serves."""
        with self._refitting:
            self._filling_from = self.view.needed_position
            try:
                fresh = self._fill(transform or self.view.transform)
                with self._following:
                    fresh.catch_up()
                    self.view, self._fault = fresh, None
            finally:
                self._filling_from = None

    def save(self) -> bool:
        """Keep a large gallery's index in the store, to start from. Returns whether more is due."""
        worth_it = not isinstance(self.view, SharedView) and self._cameras.total() >= SAVED_FROM
        return worth_it and self.view.saved.save_missing(PIECES_AT_ONCE)

    def needed_position(self) -> int:
        """The log has to be kept from here on."""
        position, filling = self.view.needed_position, self._filling_from
        return position if filling is None else filling

    def shared_index(self, transform: SiteTransform) -> SharedIndex | None:
        """Where the vectors of this transform go, if the index is one that servers share."""
        if isinstance(self._index, SharedIndex):
            return self._index.named(self._family, transform.digest(self._manifest.id))
        return None

    def _fill_again(self) -> None:
        log.warning("The index is out of step with the store, and is being filled again")
        self.refit()

    def _fill(self, transform: SiteTransform) -> View:
        rest = self._manifest, self._database, transform, self._cameras.total()
        view: View
        if shared := self.shared_index(transform):
            view = SharedView(LayeredIndex(shared, self._manifest.vector_size), *rest)
        else:
            assert isinstance(self._index, LocalIndex)
            view = View(self._index.empty(), *rest)
        view.fill()
        view.catch_up()
        return view
