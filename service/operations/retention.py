"""Deleting crops, on request and by age, and clearing what the files still hold of them."""

from datetime import timedelta
from functools import partial
from typing import Any

from index.engines.protocol import Filter
from service.domain.access import SERVER, Caller
from service.domain.times import MICROSECOND, from_microseconds, microseconds_now
from service.operations import metrics
from service.operations.worker import Worker
from service.search.index_sync import IndexSync
from service.store.audit import Entry
from service.store.database import Database
from service.store.selection import Selection
from service.store.store import Store, Witness

AT_ONCE = 1000  # crops in a transaction, so that ingest gets its turns
SWEEP_DELAY = 0.5  # seconds
EXPIRY_SECONDS = 4


class Janitor:
    def __init__(
        self, database: Database, store: Store, finder: IndexSync, retention: timedelta | None
    ) -> None:
        self._database, self._store, self._finder = database, store, finder
        self.retention = retention
        self._sweeper = Worker("sweep", self._sweep, delay=SWEEP_DELAY)
        self._chores = [self._sweeper]
        if retention:
            self._chores.insert(
                0, Worker("expiry", partial(self._expire, retention), every=EXPIRY_SECONDS)
            )
        self.wake()  # the last run may have been killed between a deletion and its sweep

    def close(self) -> None:
        for chore in self._chores:
            chore.close()

    def wake(self) -> None:
        for chore in self._chores:
            chore.wake()

    def delete(self, selection: Selection, by: Caller, asked: dict[str, Any]) -> int:
        def witness(ids: list[str]) -> Entry:
            return Entry.of(by, "delete", **asked, count=len(ids), ids=ids)

        counts = [self._delete_some(selection, witness)]
        while counts[-1] == AT_ONCE:
            counts.append(self._delete_some(selection, witness))
        return sum(counts)

    def _expire(self, retention: timedelta) -> bool:
        until = microseconds_now() - retention // MICROSECOND

        def witness(ids: list[str]) -> Entry:
            return Entry.of(
                Caller(SERVER), "expire", until=from_microseconds(until), count=len(ids)
            )

        return self._delete_some(Selection(Filter(until=until)), witness) == AT_ONCE

    def _delete_some(self, selection: Selection, witness: Witness) -> int:
        if count := self._store.delete(selection, AT_ONCE, witness):
            self._sweeper.wake()
            self._finder.written()
            metrics.CROPS.labels("deleted").inc(count)
        return count

    def _sweep(self) -> bool:
        emptied = self._database.empty_journal()  # first, as it takes no room on a full disk
        self._finder.trim_log()
        return not emptied
