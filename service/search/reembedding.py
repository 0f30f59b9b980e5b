"""After a change of model: embedding the stored crops again, while the service runs."""

import logging
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus

from pydantic import BaseModel

from index.descriptors import Descriptors
from service.domain.errors import RefusalError
from service.operations.worker import Worker
from service.store.store import Store

log = logging.getLogger(__name__)

AT_ONCE = 64  # crops in a transaction: all that a kill can undo
REPORT_SECONDS = 10


class Progress(BaseModel):
    done: int
    total: int


class Reembedding:
    """Each descriptor names its model, so the store itself says what is left to do."""

    def __init__(
        self,
        store: Store,
        outdated: int,
        embed: Callable[[Sequence[bytes]], Descriptors],
        stored: Callable[[bool], None],
    ) -> None:
        """`stored` is called after each transaction, and told whether all is done."""
        self._store, self._embed, self._stored = store, embed, stored
        self.progress = Progress(done=0, total=outdated) if outdated else None
        self._after, self._reported = 0, -float("inf")
        self._chore = Worker("renewal", self._step)
        self._chore.wake()

    def close(self) -> None:
        self._chore.close()

    def check_done(self) -> None:
        """A search in a part of the gallery would miss sightings without a word."""
        if progress := self.progress:
            raise RefusalError(
                "the model has changed, and the stored crops are being embedded again: "
                f"{progress.done:,} of {progress.total:,} are done",
                HTTPStatus.SERVICE_UNAVAILABLE,
            )

    def _step(self) -> bool:
        if not (progress := self.progress):
            return False
        if time.monotonic() > self._reported + REPORT_SECONDS:
            self._reported = time.monotonic()
            log.info(
                "The model has changed: %d of %d crops embedded again", *vars(progress).values()
            )
        if pictures := self._store.outdated(self._after, AT_ONCE):
            self._store.renew(pictures, self._embed([each.data for each in pictures.values()]))
            self._after = max(pictures)
            progress.done += len(pictures)
        self._stored(not pictures)
        if not pictures:
            self.progress = None
            log.info("All crops are embedded again")
        return bool(pictures)
