"""Alerts: raising them, listing them and acknowledging them."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from service.domain.access import Caller
from service.domain.alerts import Alert, Alerting, Named, StandingQuery
from service.domain.audit import Entry
from service.domain.errors import NotFoundError
from service.domain.matches import VerdictName
from service.domain.times import from_microseconds, microseconds_now
from service.store.audit import write_entry
from service.store.crops import RECORD, record_of
from service.store.database import Database, Row
from service.store.schema import crops, events, standing_queries

ALERTS = (
    RECORD.add_columns(
        events.c.id.label("alert"),
        events.c.time.label("raised"),
        *events.c["query", "facts", "acknowledged", "acknowledged_by"],
        standing_queries.c.id.label("standing"),
    )
    .join(events, events.c.crop == crops.c.key)
    .outerjoin(standing_queries, standing_queries.c.id == events.c.query)
)
WAITING = events.c.acknowledged.is_(None)


class Hit(NamedTuple):
    query: StandingQuery
    crop: int
    score: float
    verdict: VerdictName | None


def raise_alert(connection: sa.Connection, hit: Hit) -> None:
    """Unless its track has had one, or the query is cooling down. `sure` may follow `possible`."""
    query = hit.query
    if not (crop := connection.execute(crops.select().filter_by(key=hit.crop)).first()):
        return
    cooling = sa.func.abs(crops.c.time - crop.time) < int(1e6 * query.cooldown_seconds)
    earlier = sa.select(events.c.facts).join(crops, crops.c.key == events.c.crop)
    earlier = earlier.where(events.c.query == query.id, (crops.c.track == crop.track) | cooling)
    verdicts = {facts.get("verdict") for facts in connection.scalars(earlier)}
    if not verdicts or (verdicts == {"possible"} and hit.verdict == "sure"):
        now = microseconds_now()
        facts = {"name": query.name, "score": hit.score, "verdict": hit.verdict}
        row = {"id": uuid.uuid4().hex, "query": query.id, "crop": hit.crop, "time": now}
        delivery = {"webhook": query.webhook, "attempts": 0, "due": query.webhook and now}
        connection.execute(events.insert(), row | delivery | {"facts": facts})


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def alert(self, alert_id: str) -> Alert | None:
        rows = self._database.rows(ALERTS.where(events.c.id == alert_id))
        return _alert(rows[0]) if rows else None

    def newest(self, limit: int, acknowledged_too: bool) -> list[Alert]:
        statement = ALERTS if acknowledged_too else ALERTS.where(WAITING)
        rows = self._database.rows(statement.order_by(events.c.time.desc()).limit(limit))
        return [_alert(row) for row in rows]

    def count_waiting(self) -> int:
        counted = sa.select(sa.func.count()).select_from(events).where(WAITING)
        return self._database.row(counted.join(crops, crops.c.key == events.c.crop))[0]

    def acknowledge(self, alert_ids: Sequence[str], by: Caller) -> int:
        """Returns how many were still waiting."""
        chosen = events.c.id.in_(alert_ids)
        change = {"acknowledged": microseconds_now(), "acknowledged_by": by.name}
        with self._database.transaction() as connection:
            known = set(connection.scalars(sa.select(events.c.id).where(chosen)))
            for unknown in set(alert_ids) - known:
                raise NotFoundError("alert", "id", unknown)
            done = events.update().where(chosen, WAITING).values(change).returning(events.c.id)
            if alerts := sorted(connection.scalars(done)):
                write_entry(connection, Entry.of(by, "acknowledge_alert", alerts=alerts))
        return len(alerts)


def _alert(row: Row) -> Alert:
    judged = {"score": row.facts["score"], "verdict": row.facts.get("verdict")}
    return Alert(
        id=row.alert,
        time=from_microseconds(row.raised),
        standing_query=Named(id=row.query, name=row.facts["name"]),
        query_image_url=row.standing and f"/standing-queries/{row.query}/image",
        match=Alerting(**vars(record_of(row)), **judged),
        acknowledged=row.acknowledged and from_microseconds(row.acknowledged),
        acknowledged_by=row.acknowledged_by,
    )
