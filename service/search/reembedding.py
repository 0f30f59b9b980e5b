"""Changing the model: the new one describes the stored crops while the old one serves."""

import logging
import time
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from service.search.served import Progress, ServedModel, ServedModels
from service.store.database import Database, Row
from service.store.descriptors import drop_leftovers
from service.store.gallery import GalleryRow

log = logging.getLogger(__name__)

AT_ONCE = 64  # crops in a transaction: all that a kill can undo
LEFTOVERS_AT_ONCE = 4096
REPORT_SECONDS = 10


class Reembedding:
    """Each descriptor names its model, so the store itself says what is left to do."""

    def __init__(self, database: Database, models: ServedModels, tidy: Callable[[], None]) -> None:
        """`tidy` is called once nothing needs the old model."""
        self._database, self._models, self._tidy = database, models, tidy
        self._row = GalleryRow(database)
        self._model: ServedModel | None = None
        self._after = self._cleared = 0  # the keys up to which it has embedded, and tidied
        self._adapted, self._reported = False, -float("inf")
        self._damaged: list[str] = []
        self._notice(models.successor)
        while models.progress and not models.progress.total:  # as in a new gallery
            self.step()

    def step(self) -> bool:
        """Returns whether more is to be done."""
        self._models.follow()
        self._notice(model := self._models.successor)
        if not model:
            return self._clear_leftovers()
        with self._database.engine.connect() as connection:
            rows = model.descriptors.lacking(connection, self._after, AT_ONCE)
        if len(rows) == AT_ONCE or not self._adapted:
            self._describe(model, rows)
            model.sync.written()
            if len(rows) < AT_ONCE:
                model.adaptation.take_over()
                self._adapted = True
        else:
            self._swap(model)
        return True

    def _notice(self, model: ServedModel | None) -> None:
        if model is not self._model:
            total = model.descriptors.count_lacking() if model else 0
            self._models.progress = Progress(done=0, total=total) if model else None
            self._model, self._after, self._adapted, self._damaged = model, 0, False, []

    def _describe(
        self,
        model: ServedModel,
        rows: Sequence[Row],
        connection: sa.Connection | None = None,
    ) -> None:
        if not rows:
            return
        keys = [row.key for row in rows]
        described, damaged = model.describer.describe_stored([row.data or b"" for row in rows])
        if connection:
            model.descriptors.supply(connection, keys, described)
        else:
            with self._database.transaction() as own:
                model.descriptors.supply(own, keys, described)
            self._after = keys[-1]
        for place in damaged:
            log.warning(
                "The stored picture of crop %r is damaged, and matches nothing", rows[place].id
            )
            self._damaged.append(rows[place].id)
        self._report(len(rows))

    def _swap(self, model: ServedModel) -> None:
        """The last few crops are described while writers wait, so that none is left out."""
        with self._database.transaction() as connection:
            rows = model.descriptors.lacking(connection, self._after, AT_ONCE + 1)
            if len(rows) > AT_ONCE or self._row.state(connection).next_model != model.manifest.id:
                return
            self._describe(model, rows, connection)
            self._row.swap(connection, model.manifest.title, self._damaged)
        if self._models.progress and self._models.progress.total:
            log.info("All crops are embedded again, and %s is serving", model.manifest.title)
        self._models.follow()
        self._notice(self._models.successor)

    def _report(self, more: int) -> None:
        if progress := self._models.progress:
            progress.done += more
            progress.total = max(progress.total, progress.done)
            if time.monotonic() > self._reported + REPORT_SECONDS:
                self._reported = time.monotonic()
                log.info("The model is changing: %d of %d crops embedded", *vars(progress).values())

    def _clear_leftovers(self) -> bool:
        if not (self._models.settled and self._row.state().has_leftovers):
            return False
        self._cleared = drop_leftovers(self._database, self._cleared, LEFTOVERS_AT_ONCE) or 0
        if not self._cleared:
            self._tidy()
        return bool(self._cleared)
