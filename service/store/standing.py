"""Standing queries, and the new crops that they have yet to be shown."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from http import HTTPStatus
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from service.domain import limits
from service.domain.access import SERVER, Caller
from service.domain.crops import Record
from service.domain.errors import RefusalError
from service.domain.times import from_microseconds, microseconds_now, to_microseconds
from service.store.audit import Entry
from service.store.database import Database
from service.store.schema import arrivals, events, standing_queries, wanted_pictures
from service.store.webhooks import chosen_webhook


class StandingQuery(BaseModel):
    id: str
    name: str | None
    who: str = Field(description="The name of the key that registered it.")
    created: datetime
    expires: datetime
    webhook: str | None
    gallery_id: list[str]
    camera: list[str]
    exclude_camera: list[str]
    min_score: float | None

    def covers(self, camera: str | None) -> bool:
        return (not self.camera or camera in self.camera) and camera not in self.exclude_camera


class Arrival(NamedTuple):
    position: int
    time: datetime


class Hit(NamedTuple):
    query: StandingQuery
    record: Record
    score: float

    def event_id(self) -> str:
        """One for each query and track. A crop with no track is a track of its own."""
        record = self.record
        track = [record.id] if record.track_id is None else [record.camera_id, record.track_id]
        return hashlib.sha256(json.dumps([self.query.id, *track]).encode()).hexdigest()[:32]


class StandingQueries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(
        self, query: StandingQuery, pictures: Sequence[bytes], by: Caller, digests: list[str]
    ) -> StandingQuery:
        with self._database.transaction() as connection:
            if len(connection.execute(sa.select(standing_queries.c.id)).all()) >= limits.STANDING:
                detail = (
                    f"there are {limits.STANDING} standing queries, which is the limit; end one"
                )
                raise RefusalError(detail, HTTPStatus.CONFLICT)
            query = query.model_copy(update={"webhook": chosen_webhook(connection, query.webhook)})
            facts = query.model_dump(mode="json")
            after = connection.scalar(sa.select(sa.func.max(arrivals.c.position))) or 0
            row = {"id": query.id, "webhook": query.webhook, "facts": facts, "after": after}
            connection.execute(
                standing_queries.insert().values(expires=to_microseconds(query.expires)), row
            )
            for number, data in enumerate(pictures):
                picture = {"query": query.id, "number": number, "data": data}
                connection.execute(wanted_pictures.insert(), picture)
            Entry.of(by, "start_standing_query", **facts, image_sha256=digests).write(connection)
        return query

    def cancel(self, query_id: str, by: Caller) -> None:
        """Its events that are waiting are dropped too."""
        with self._database.transaction() as connection:
            if not _end(connection, query_id, by, "cancelled"):
                detail = f"no standing query has the id {query_id[:200]!r}"
                raise RefusalError(detail, HTTPStatus.NOT_FOUND)
            connection.execute(events.delete().filter_by(query=query_id))

    def lapse(self, query_id: str, cause: str) -> None:
        with self._database.transaction() as connection:
            _end(connection, query_id, Caller(SERVER), cause)

    def all(self) -> list[tuple[StandingQuery, int]]:
        """Each with the position of the last arrival that came before it."""
        rows = self._database.rows(standing_queries.select().order_by("expires"))
        return [(StandingQuery(**row.facts), row.after) for row in rows]

    def pictures(self, query_id: str) -> list[bytes]:
        rows = self._database.rows(wanted_pictures.select().filter_by(query=query_id))
        return [row.data for row in rows]

    def arrivals(self, most: int) -> dict[str, Arrival]:
        """The oldest, by their crops' ids."""
        rows = self._database.rows(arrivals.select().order_by("position").limit(most))
        return {row.crop: Arrival(row.position, from_microseconds(row.time)) for row in rows}

    def settle(self, last_arrival: int, hits: Sequence[Hit]) -> None:
        """One transaction, so replicas that both looked still queue an event once."""
        best = {hit.event_id(): hit for hit in sorted(hits, key=lambda hit: hit.score)}
        now = microseconds_now()
        with self._database.transaction() as connection:
            standing = set(connection.scalars(sa.select(standing_queries.c.id)))
            for event_id, (query, record, score) in best.items():
                known = connection.scalar(events.select().filter_by(id=event_id))
                if query.id in standing and not known:
                    facts = {"name": query.name, "crop": record.id, "score": score, "time": now}
                    row = {"id": event_id, "query": query.id, "webhook": query.webhook}
                    connection.execute(
                        events.insert(), row | {"facts": facts, "attempts": 0, "due": now}
                    )
            connection.execute(arrivals.delete().where(arrivals.c.position <= last_arrival))


def _end(connection: sa.Connection, query_id: str, by: Caller, cause: str) -> bool:
    if ended := connection.execute(standing_queries.delete().filter_by(id=query_id)).rowcount:
        connection.execute(wanted_pictures.delete().filter_by(query=query_id))
        connection.execute(events.delete().filter_by(query=query_id, due=None))
        Entry.of(by, "end_standing_query", id=query_id, cause=cause).write(connection)
    return bool(ended)
