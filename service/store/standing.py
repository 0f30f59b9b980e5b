"""Standing queries, and the new crops that they have yet to be shown."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from service.domain import limits
from service.domain.access import SERVER, Caller
from service.domain.alerts import Named, StandingQuery
from service.domain.audit import Entry
from service.domain.errors import ConflictError, NotFoundError
from service.domain.times import from_microseconds, to_microseconds
from service.store.audit import write_entry
from service.store.database import Database
from service.store.inbox import Hit, raise_alert
from service.store.schema import arrivals, events, standing_queries, wanted_pictures
from service.store.wanted import Picture, drop_pictures, keep_pictures
from service.store.webhooks import chosen_webhook


class InForce(NamedTuple):
    query: StandingQuery
    after: int  # the position of the last arrival that came before it
    old_matches: int


class Arrival(NamedTuple):
    position: int
    time: datetime


class StandingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(
        self, query: StandingQuery, pictures: Sequence[Picture], inbox_only: bool, entry: Entry
    ) -> StandingQuery:
        with self._database.transaction() as connection:
            if len(connection.execute(sa.select(standing_queries.c.id)).all()) >= limits.STANDING:
                raise ConflictError(
                    f"there are {limits.STANDING} standing queries, which is the limit; end one"
                )
            webhook = None if inbox_only else chosen_webhook(connection, query.webhook)
            query = query.model_copy(update={"webhook": webhook})
            facts = query.model_dump(mode="json", exclude={"image_url"})
            after = connection.scalar(sa.select(sa.func.max(arrivals.c.position))) or 0
            row = {"id": query.id, "webhook": webhook, "facts": facts, "after": after}
            row |= {"expires": to_microseconds(query.expires), "old_matches": 0}
            connection.execute(standing_queries.insert(), row)
            keep_pictures(connection, query.id, pictures, query.gallery_id)
            entry.details |= facts
            write_entry(connection, entry)
        return query

    def cancel(self, query_id: str, by: Caller) -> None:
        """Its events that are waiting for a webhook are dropped too."""
        with self._database.transaction() as connection:
            if not _end(connection, query_id, by, "cancelled"):
                raise NotFoundError("standing query", "id", query_id)
            connection.execute(events.update().filter_by(query=query_id).values(due=None))

    def lapse(self, query_id: str, cause: str) -> None:
        with self._database.transaction() as connection:
            _end(connection, query_id, Caller(SERVER), cause)

    def all(self) -> list[InForce]:
        rows = self._database.rows(standing_queries.select().order_by("expires"))
        return [InForce(StandingQuery(**row.facts), row.after, row.old_matches) for row in rows]

    def arrivals(self, most: int) -> dict[int, Arrival]:
        """The oldest, by their crops' keys."""
        rows = self._database.rows(arrivals.select().order_by("position").limit(most))
        return {row.crop: Arrival(row.position, from_microseconds(row.time)) for row in rows}

    def settle(self, last_arrival: int, hits: Sequence[Hit], old: Sequence[Hit]) -> None:
        """One transaction, so replicas that both looked still raise an alert once."""
        with self._database.transaction() as connection:
            shown = arrivals.delete().where(arrivals.c.position <= last_arrival)
            own = set(connection.scalars(shown.returning(arrivals.c.crop)))
            standing = set(connection.scalars(sa.select(standing_queries.c.id)))
            for hit in sorted(hits, key=lambda hit: (hit.verdict != "sure", -hit.score)):
                if hit.crop in own and hit.query.id in standing:
                    raise_alert(connection, hit)
            for query_id, count in Counter(h.query.id for h in old if h.crop in own).items():
                counted = {"old_matches": standing_queries.c.old_matches + count}
                connection.execute(standing_queries.update().filter_by(id=query_id).values(counted))


def end_pictureless(connection: sa.Connection) -> list[Named]:
    """End the standing queries whose last picture has just been deleted."""
    bare = standing_queries.c.id.not_in(sa.select(wanted_pictures.c.query))
    rows = connection.execute(standing_queries.select().where(bare)).all()
    for row in rows:
        _end(connection, row.id, Caller(SERVER), "its crops were deleted")
    return [Named(id=row.id, name=row.facts["name"]) for row in rows]


def _end(connection: sa.Connection, query_id: str, by: Caller, cause: str) -> bool:
    """Its alerts that nobody has acknowledged stay in the inbox."""
    if ended := connection.execute(standing_queries.delete().filter_by(id=query_id)).rowcount:
        drop_pictures(connection, query_id)
        spent = events.delete().where(events.c.acknowledged.is_not(None))
        connection.execute(spent.filter_by(query=query_id, due=None))
        write_entry(connection, Entry.of(by, "end_standing_query", id=query_id, cause=cause))
    return bool(ended)
