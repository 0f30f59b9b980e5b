"""Deleting crops, with all that the store holds of them."""

from typing import NamedTuple

import sqlalchemy as sa

from service.domain.alerts import Named
from service.domain.audit import Entry
from service.domain.times import microseconds_now
from service.store import schema
from service.store.audit import extent_of, write_entry
from service.store.cameras import count_crops
from service.store.change_log import log_changes
from service.store.database import Database
from service.store.schema import cases, crops, marks, wanted_pictures
from service.store.selection import Selection
from service.store.standing import end_pictureless
from service.store.tracks import refresh_tracks

OWN_ROWS = (
    crops.c.key,
    schema.descriptors.c.key,
    schema.images.c.key,
    schema.events.c.crop,
    *schema.different_people.c,
)


class Deleted(NamedTuple):
    crops: int
    ended: list[Named]  # the standing queries that had no other picture


def delete_crops(database: Database, selection: Selection, most: int, entry: Entry) -> Deleted:
    """In one transaction, which adds the crops' number, cameras and times to the audit entry.

    An `expire` spares what open cases hold, and leaves standing queries their own copies.
    """
    expiring, now = entry.action == "expire", microseconds_now()
    chosen = sa.select(*crops.c["key", "id", "track", "camera_id", "time"]).limit(most)
    chosen = chosen.where(*selection.conditions(), *[~_held(now)] * expiring)
    if not database.rows(chosen.limit(1)):
        return Deleted(0, [])
    with database.transaction() as connection:
        if not (rows := connection.execute(chosen).all()):
            return Deleted(0, [])
        keys, ended = [row.key for row in rows], []
        for column in OWN_ROWS:
            connection.execute(column.table.delete().where(column.in_(keys)))
        noted = marks.update().values(deleted=now, deleted_by=entry.who)
        connection.execute(noted.where(marks.c.crop.in_(keys)))
        refresh_tracks(connection, {row.track for row in rows})
        count_crops(connection, (row.camera_id for row in rows), -1)
        log_changes(connection, keys)
        details = entry.details | extent_of(rows)
        if not expiring:
            details["ids"] = [row.id for row in rows]
            copies = wanted_pictures.delete().where(wanted_pictures.c.crop.in_(keys))
            if connection.execute(copies).rowcount:
                ended = end_pictureless(connection)
        write_entry(connection, entry.model_copy(update={"details": details}))
    return Deleted(len(rows), ended)


def _held(now: int) -> sa.ColumnElement[bool]:
    """True of the tracks that an open case has confirmed."""
    confirmed = crops.alias()
    return crops.c.track.in_(
        sa.select(confirmed.c.track)
        .join(marks, marks.c.crop == confirmed.c.key)
        .join(cases, cases.c.id == marks.c.case_id)
        .where(marks.c.is_right, cases.c.closed.is_(None), cases.c.holds_until > now)
    )
