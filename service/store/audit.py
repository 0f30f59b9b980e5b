"""Writing and reading the audit trail."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from service.domain.access import Caller
from service.domain.audit import Action, Entry, extent
from service.domain.errors import UnavailableError
from service.domain.times import from_microseconds, to_microseconds
from service.store.database import Database, Row
from service.store.schema import audit

BACKLOG = 10_000


def write_entry(connection: sa.Connection, *entries: Entry) -> None:
    """A change is entered in its own transaction, so neither can exist without the other."""
    rows = [
        entry.model_dump(mode="json", exclude={"summary"}) | {"time": to_microseconds(entry.time)}
        for entry in entries
    ]
    connection.execute(audit.insert(), rows)


def extent_of(crops: Iterable[Row]) -> dict[str, Any]:
    return extent((row.camera_id, from_microseconds(row.time)) for row in crops)


@dataclass(frozen=True)
class Wanted:
    who: str | None = None
    action: Action | None = None
    since: datetime | None = None
    until: datetime | None = None


class Trail:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Entry] = deque()
        self._flushing = threading.Lock()
        self.due = threading.Event()  # `flush` has work to do

    def note(self, by: Caller, action: Action, **details: Any) -> None:
        """Enter a reading. If entries can't be written and pile up, nothing more may be read."""
        if len(self._waiting) >= BACKLOG:
            detail = "the audit trail can't be written, so nothing can be read: see to the store"
            raise UnavailableError(detail)
        self._waiting.append(Entry.of(by, action, **details))
        self.due.set()

    def page(self, wanted: Wanted, cursor: int, limit: int) -> tuple[list[Entry], int | None]:
        """Newest first, and the cursor of the next page, if there is one."""
        self.flush()
        statement = audit.select().order_by(audit.c.position.desc()).limit(limit + 1)
        if cursor:
            statement = statement.where(audit.c.position < cursor)
        if wanted.who:
            statement = statement.filter_by(who=wanted.who)
        if wanted.action:
            statement = statement.filter_by(action=wanted.action)
        if wanted.since:
            statement = statement.where(audit.c.time >= to_microseconds(wanted.since))
        if wanted.until:
            statement = statement.where(audit.c.time <= to_microseconds(wanted.until))
        rows = self._database.rows(statement)
        entries = [Entry(**r._asdict() | {"time": from_microseconds(r.time)}) for r in rows[:limit]]
        # A reading is written a moment after it happened, so a later change may precede it.
        entries.sort(key=lambda entry: entry.time, reverse=True)
        return entries, rows[limit - 1].position if len(rows) > limit else None

    def flush(self) -> None:
        with self._flushing:
            if entries := self._waiting.copy():
                with self._database.transaction() as connection:
                    write_entry(connection, *entries)
                for _ in entries:
                    self._waiting.popleft()
