"""Requests that wait to store crops share the next transaction, and so its write to disk."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from index.descriptors import Descriptors
from service.domain.crops import NewCrop, Outcome
from service.store.adding import add_crops
from service.store.database import Database
from service.store.descriptors import DescriptorStore


@dataclass(eq=False)
class Job:
    store: DescriptorStore
    new: list[NewCrop]
    described: Descriptors
    outcomes: list[Outcome] | None = None


class GroupCommit:
    """It has no thread and never waits for company: whoever is next writes for all who wait."""

    def __init__(self, database: Database, written: Callable[[], None]) -> None:
        """`written` is called after each transaction, before its requests return."""
        self._database, self._written = database, written
        self._waiting: list[Job] = []
        self._busy = False
        self._changed = threading.Condition()

    def add(
        self, store: DescriptorStore, new: list[NewCrop], described: Descriptors
    ) -> list[Outcome]:
        """As `add_crops`. If a shared transaction fails, each request tries one of its own."""
        own = Job(store, new, described)
        with self._changed:
            self._waiting.append(own)
            self._changed.wait_for(lambda: own.outcomes is not None or not self._busy)
            if own.outcomes is not None:
                return own.outcomes
            is_retry = own not in self._waiting
            group = [] if is_retry else [job for job in self._waiting if job.store is store]
            self._waiting = [job for job in self._waiting if job not in group]
            self._busy = True
        try:
            if len(group) > 1:
                with suppress(Exception):  # one request's fault must not fail the others
                    self._write(group)
            return self._write([own]) if own.outcomes is None else own.outcomes
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()

    def _write(self, group: list[Job]) -> list[Outcome]:
        new = [crop for job in group for crop in job.new]
        described = Descriptors.concatenate([job.described for job in group])
        rest = iter(outcomes := add_crops(self._database, group[0].store, new, described))
        self._written()
        for job in group:
            job.outcomes = list(islice(rest, len(job.new)))
        return outcomes
