"""Deleting crops when they reach the gallery's retention."""

from collections.abc import Callable
from datetime import datetime, timedelta

from index.engines.protocol import Filter
from service.domain.access import SERVER, Caller
from service.domain.audit import Entry
from service.domain.times import MICROSECOND, from_microseconds, microseconds_now, to_microseconds
from service.operations import metrics
from service.store.database import Database
from service.store.deleting import delete_crops
from service.store.gallery import GalleryRow
from service.store.selection import Selection

AT_ONCE = 1000  # crops in a transaction, so that ingest gets its turns
EARLIEST = to_microseconds(datetime.fromisoformat("0001-01-01T00:00Z"))


class Retention:
    def __init__(self, database: Database, deleted: Callable[[], None]) -> None:
        self._database, self._deleted, self._row = database, deleted, GalleryRow(database)
        self.age = self._saved_age()

    def oldest(self) -> int:
        """The time of the oldest crop that is kept."""
        return microseconds_now() - self.age // MICROSECOND if self.age else EARLIEST

    def expire(self) -> bool:
        """Returns whether more may be due."""
        self.age = self._saved_age()  # another replica may have changed it
        if not self.age:
            return False
        until = self.oldest()
        entry = Entry.of(Caller(SERVER), "expire", until=from_microseconds(until))
        count = delete_crops(self._database, Selection(Filter(until=until)), AT_ONCE, entry).crops
        if count:
            metrics.CROPS.labels("deleted").inc(count)
            self._deleted()
        return count == AT_ONCE

    def _saved_age(self) -> timedelta | None:
        age = self._row.state().retention
        return age * MICROSECOND if age else None
