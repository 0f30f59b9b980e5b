"""The models that are being served: the gallery's own, and its successor while there is one."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

from model.runtime.model_file import Manifest
from service.domain.errors import UnavailableError
from service.inference.describer import Describer
from service.inference.engine import Engine
from service.search.adaptation import SiteAdaptation
from service.search.index_sync import IndexSync
from service.search.travel import Travel
from service.search.views import View
from service.store.change_log import trim_log
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.gallery import GalleryRow

GRACE_SECONDS = 15  # for requests and replicas to leave a model or an index that was replaced


@dataclass(frozen=True)
class ServedModel:
    """A model, with all that depends on it."""

    engine: Engine
    describer: Describer
    descriptors: DescriptorStore
    sync: IndexSync
    adaptation: SiteAdaptation
    travel: Travel

    @property
    def manifest(self) -> Manifest:
        return self.engine.embedder.manifest


class Progress(BaseModel):
    done: int
    total: int


class ServedModels:
    """They follow the gallery's row, so all replicas change together."""

    def __init__(self, database: Database, start: Callable[[str], ServedModel | None]) -> None:
        """`start` loads a model by its id and fills its index, if there is a copy of it."""
        self._database, self._row, self._start = database, GalleryRow(database), start
        self._loaded: dict[str, ServedModel] = {}
        self._retired: list[ServedModel] = []
        self._roles: tuple[ServedModel | None, ServedModel | None] = None, None
        self._following = threading.RLock()
        self._views: list[int] = []  # the identities of those in use
        self._changed_at, self._tidy = time.monotonic(), False
        self.progress: Progress | None = None  # of the successor
        self.follow()

    def close(self) -> None:
        for model in (*self._loaded.values(), *self._retired):
            model.describer.batcher.close()

    @property
    def current(self) -> ServedModel:
        """The one that describes new crops."""
        if not (model := self._roles[0] or self._roles[1]):
            raise UnavailableError("this server has no copy of the gallery's model; restart it")
        return model

    @property
    def successor(self) -> ServedModel | None:
        return self._roles[1]

    @property
    def all(self) -> list[ServedModel]:
        return [model for model in self._roles if model]

    @property
    def settled(self) -> bool:
        """Whether nobody can still be using a model or an index that was replaced."""
        return time.monotonic() > self._changed_at + GRACE_SECONDS

    def searchable(self) -> tuple[ServedModel, View]:
        """A search in a part of the gallery would silently miss sightings, so it is refused."""
        model, progress = self._roles[0], self.progress
        if not model:
            done = f": {progress.done:,} of {progress.total:,} are done" if progress else ""
            raise UnavailableError(
                f"the model has changed, and the stored crops are being embedded again{done}"
            )
        return model, model.sync.current()

    def written(self) -> None:
        for model in self.all:
            model.sync.written()

    def follow(self) -> None:
        with self._following:
            state = self._row.state()
            wanted = state.model, state.next_model
            for model_id in filter(None, wanted):
                if model_id not in self._loaded and (model := self._start(model_id)):
                    self._loaded[model_id] = model
            serving, successor = (self._loaded.get(model_id or "") for model_id in wanted)
            if serving and serving is not self._roles[0]:
                serving.sync.written()
            self._roles = serving, successor
            for model_id in self._loaded.keys() - {*wanted}:
                self._retired.append(self._loaded.pop(model_id))
                self._changed_at = time.monotonic()

    def save_index(self) -> bool:
        """Only the serving model's is saved, as a successor still lacks descriptors."""
        serving = self._roles[0]
        return bool(serving and serving.sync.save())

    def tidy(self) -> None:
        """Drop what no index needs any more: old changes, replaced models and shared indexes."""
        if not self._following.acquire(blocking=False):  # a model is being started
            return
        try:
            if models := self.all:
                trim_log(self._database, min(model.sync.needed_position() for model in models))
                self._drop_replaced(models)
        finally:
            self._following.release()

    def _drop_replaced(self, models: list[ServedModel]) -> None:
        if (views := [id(model.sync.view) for model in models]) != self._views:
            self._views, self._changed_at, self._tidy = views, time.monotonic(), False
        if not self.settled:
            return
        while self._retired:
            self._retired.pop().describer.batcher.close()
        if not self._tidy:
            with self._database.index_lock():  # nobody is taking a turn at filling the next one
                transforms = [
                    (m, t) for m in models for t in (m.adaptation.saved(), m.sync.view.transform)
                ]
                if kept := [index for m, t in transforms if (index := m.sync.shared_index(t))]:
                    kept[0].drop_siblings(kept)
            self._tidy = True
