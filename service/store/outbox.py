"""Events on their way to webhooks. A sent one's row stays while its query does, to bar a second."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from service.domain.access import SERVER, Caller
from service.domain.times import microseconds_now
from service.store.audit import Entry
from service.store.database import Database
from service.store.schema import events, standing_queries, webhooks

LEASE_SECONDS = 60  # after which an event whose sender was killed is another's to send

Event = sa.Row[Any]  # with its webhook's url and secret


class Deliveries(BaseModel):
    sent: int = 0
    waiting: int = 0
    failed: int = 0
    error: str | None = Field(None, description="Why one is waiting, or failed.")


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, most: int) -> Sequence[Event]:
        """First attempts go first, so a dead webhook's retries don't hold up the rest."""
        due = (
            sa.select(events, *webhooks.c["url", "secret"])
            .join(webhooks, webhooks.c.name == events.c.webhook)
            .where(events.c.due <= _in(0))
            .order_by(events.c.attempts, events.c.due)
            .limit(most)
        )
        if not self._database.rows(due):
            return []
        with self._database.transaction() as connection:
            rows = connection.execute(due).all()
            claimed = events.update().where(events.c.id.in_([row.id for row in rows]))
            connection.execute(claimed.values(due=_in(LEASE_SECONDS)))
        return rows

    def postpone(self, event: Event, error: str, seconds: float) -> None:
        with self._database.transaction() as connection:
            change = {"attempts": event.attempts + 1, "due": _in(seconds), "error": error}
            connection.execute(events.update().filter_by(id=event.id).values(change))

    def finish(self, event: Event, error: str | None) -> None:
        with self._database.transaction() as connection:
            if connection.scalar(standing_queries.select().filter_by(id=event.query)):
                change = {"attempts": event.attempts + 1, "due": None, "error": error}
                connection.execute(events.update().filter_by(id=event.id).values(change))
            else:
                connection.execute(events.delete().filter_by(id=event.id))
            Entry.of(
                Caller(SERVER),
                "send_event",
                event=event.id,
                standing_query=event.query,
                webhook=event.webhook,
                ids=[event.facts["crop"]],
                attempts=event.attempts + 1,
                error=error,
            ).write(connection)

    def deliveries(self) -> defaultdict[str, Deliveries]:
        """By query."""
        kinds = events.c.query, events.c.due.is_(None), events.c.error
        counts = defaultdict[str, Deliveries](Deliveries)
        rows = self._database.rows(sa.select(*kinds, sa.func.count()).group_by(*kinds))
        for query, done, error, count in map(tuple, rows):
            own = counts[query]
            own.sent += count * (done and not error)
            own.failed += count * bool(done and error)
            own.waiting += count * (not done)
            own.error = error or own.error
        return counts


def _in(seconds: float) -> int:
    return microseconds_now() + int(1e6 * seconds)
