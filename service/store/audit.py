"""The audit trail: who did what, and when."""

import threading
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel, Field

from service.domain.access import Caller
from service.domain.errors import RefusalError
from service.domain.times import from_microseconds, to_microseconds
from service.operations.worker import Worker
from service.store.database import Database
from service.store.schema import audit

GATHER_SECONDS = 0.2  # entries share a transaction, and a search doesn't wait for the disk
BACKLOG = 10_000

Action = Literal[
    "search",
    "export",
    "explain",
    "verify",
    "list",
    "view",
    "label",
    "delete",
    "expire",
    "adapt",
    "drop_metric",
    "read_audit",
    "create_key",
    "revoke_key",
    "set_webhook",
    "remove_webhook",
    "start_standing_query",
    "end_standing_query",
    "send_event",
]


class Entry(BaseModel):
    time: datetime
    who: str = Field(description="The key's name.")
    address: str | None
    request_id: str | None
    action: Action
    details: dict[str, Any]

    @classmethod
    def of(cls, by: Caller, action: Action, /, **details: Any) -> Self:
        return cls(
            time=datetime.now(UTC),
            who=by.name,
            address=by.address,
            request_id=by.request_id,
            action=action,
            details=details,
        )

    def write(self, connection: sa.Connection) -> None:
        """A change is entered in its own transaction, so neither can exist without the other."""
        connection.execute(audit.insert(), self.row())

    def row(self) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"time": to_microseconds(self.time)}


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
        self._writer = Worker("audit", self._flush, delay=GATHER_SECONDS)

    def close(self) -> None:
        self._writer.close()

    def note(self, by: Caller, action: Action, **details: Any) -> None:
        """Enter a reading. If entries can't be written and pile up, nothing more may be read."""
        if len(self._waiting) >= BACKLOG:
            detail = "the audit trail can't be written, so nothing can be read: see to the store"
            raise RefusalError(detail, HTTPStatus.SERVICE_UNAVAILABLE)
        self._waiting.append(Entry.of(by, action, **details))
        self._writer.wake()

    def page(self, wanted: Wanted, cursor: int, limit: int) -> tuple[list[Entry], int | None]:
        """Newest first, and the cursor of the next page, if there is one."""
        self._flush()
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
        return entries, rows[limit - 1].position if len(rows) > limit else None

    def _flush(self) -> None:
        with self._flushing:
            if entries := self._waiting.copy():
                with self._database.transaction() as connection:
                    connection.execute(audit.insert(), [entry.row() for entry in entries])
                for _ in entries:
                    self._waiting.popleft()
