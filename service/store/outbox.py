"""Events on their way to webhooks."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa
from pydantic import BaseModel, Field

from service.domain.access import SERVER, Caller
from service.domain.audit import Entry
from service.domain.times import microseconds_now
from service.store.audit import write_entry
from service.store.database import Database, Row
from service.store.schema import events, webhooks

LEASE_SECONDS = 60  # after which an event whose sender was killed is another's to send

Event = Row  # with its webhook's url, secret and disabled


class Deliveries(BaseModel):
    sent: int = 0
    waiting: int = 0
    failed: int = 0
    error: str | None = Field(None, description="Why one is waiting, or failed.")


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, most: int, in_flight: Mapping[str, int]) -> list[Event]:
        """Events that are due, so that no webhook has over `most` in flight. New ones go first."""
        awake = sa.func.coalesce(webhooks.c.paused_until, 0) <= _in(0)
        due = (
            sa.select(events, *webhooks.c["url", "secret", "disabled"])
            .join(webhooks, webhooks.c.name == events.c.webhook)
            .where(events.c.due <= _in(0), awake)
        )
        names = self._database.rows(due.with_only_columns(webhooks.c.name).distinct())
        room = {name: free for (name,) in names if (free := most - in_flight.get(name, 0))}
        if not room:
            return []
        due, rows = due.order_by(events.c.attempts, events.c.due), list[Event]()
        with self._database.transaction() as connection:
            for name, free in room.items():
                rows += connection.execute(due.where(webhooks.c.name == name).limit(free)).all()
            claimed = events.update().where(events.c.id.in_([row.id for row in rows]))
            connection.execute(claimed.values(due=_in(LEASE_SECONDS)))
        return rows

    def postpone(self, event: Event, error: str, seconds: float, pause: float = 0) -> None:
        """`pause` holds back the webhook's other events too."""
        change = {"attempts": event.attempts + 1, "due": _in(seconds), "error": error}
        with self._database.transaction() as connection:
            waiting = events.update().where(events.c.due.is_not(None))  # else it was cancelled
            connection.execute(waiting.filter_by(id=event.id).values(change))
            if pause:
                own = webhooks.update().filter_by(name=event.webhook)
                connection.execute(own.values(paused_until=_in(pause)))

    def finish(self, event: Event, crop_id: str, error: str | None, disable: bool = False) -> None:
        change = {"attempts": event.attempts + 1, "due": None, "error": error}
        details = {"event": event.id, "standing_query": event.query, "webhook": event.webhook}
        details |= {"ids": [crop_id], "attempts": event.attempts + 1, "error": error}
        with self._database.transaction() as connection:
            connection.execute(events.update().filter_by(id=event.id).values(change))
            if disable:
                own = webhooks.update().filter_by(name=event.webhook, url=event.url)
                connection.execute(own.values(disabled=_in(0)))
            write_entry(connection, Entry.of(Caller(SERVER), "send_event", **details))

    def drop(self, event: Event) -> None:
        with self._database.transaction() as connection:
            connection.execute(events.delete().filter_by(id=event.id))

    def deliveries(self) -> defaultdict[str, Deliveries]:
        """By query."""
        kinds = events.c.query, events.c.due.is_(None), events.c.error
        counts = defaultdict[str, Deliveries](Deliveries)
        counted = sa.select(*kinds, sa.func.count()).where(events.c.webhook.is_not(None))
        rows = self._database.rows(counted.group_by(*kinds))
        for query, done, error, count in map(tuple, rows):
            own = counts[query]
            own.sent += count * (done and not error)
            own.failed += count * bool(done and error)
            own.waiting += count * (not done)
            own.error = error or own.error
        return counts


def _in(seconds: float) -> int:
    return microseconds_now() + int(1e6 * seconds)
