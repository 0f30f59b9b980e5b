"""Cases and their marks. Each change is audited with it."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from service.domain import limits
from service.domain.audit import Entry
from service.domain.errors import ConflictError, NotFoundError, UnknownCropError
from service.domain.times import microseconds_now
from service.store.audit import extent_of, write_entry
from service.store.database import Database, Row
from service.store.schema import cases, crops, marks, wanted_pictures
from service.store.wanted import Picture, drop_pictures, keep_pictures

OWN = marks.c.case_id == cases.c.id
LIVING = marks.c.deleted.is_(None)
COUNTS = {
    "right": marks.c.is_right & LIVING,
    "wrong": ~marks.c.is_right & LIVING,
    "deleted": marks.c.is_right & ~LIVING,
}
CASES = sa.select(
    cases,
    *(
        sa.select(sa.func.count()).where(OWN, kind).scalar_subquery().label(name)
        for name, kind in COUNTS.items()
    ),
    sa.exists().where(wanted_pictures.c.query == cases.c.id).label("pictured"),
)


class CaseStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def case(self, case_id: str) -> Row:
        if not (rows := self._database.rows(CASES.where(cases.c.id == case_id))):
            raise NotFoundError("case", "id", case_id)
        return rows[0]

    def newest(self, limit: int) -> Sequence[Row]:
        """Open ones come first."""
        order = cases.c.closed.is_not(None), cases.c.created.desc()
        return self._database.rows(CASES.order_by(*order).limit(limit))

    def marks(self, case_id: str) -> Sequence[Row]:
        """In the order they were made, each with its crop's `id` and `track` if it is stored."""
        statement = sa.select(marks, *crops.c["id", "track"]).where(marks.c.case_id == case_id)
        statement = statement.outerjoin(crops, crops.c.key == marks.c.crop)
        return self._database.rows(statement.order_by(marks.c.time, marks.c.crop))

    def open(
        self, row: dict[str, Any], pictures: Sequence[Picture], right: Sequence[str], entry: Entry
    ) -> None:
        with self._database.transaction() as connection:
            connection.execute(cases.insert(), row)
            keep_pictures(connection, row["id"], pictures, ())
            entry.details |= _mark(connection, row["id"], right, True, entry.who)
            write_entry(connection, entry)

    def change(self, case_id: str, values: dict[str, Any], entry: Entry) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(cases.update().filter_by(id=case_id).values(values)).rowcount:
                raise NotFoundError("case", "id", case_id)
            write_entry(connection, entry)

    def mark(self, case_id: str, crop_ids: Sequence[str], right: bool | None, entry: Entry) -> None:
        """None takes the marks off."""
        with self._database.transaction() as connection:
            if not (case := connection.execute(cases.select().filter_by(id=case_id)).first()):
                raise NotFoundError("case", "id", case_id)
            if case.closed:
                raise ConflictError("the case is closed; open it again to change it")
            entry.details |= _mark(connection, case_id, crop_ids, right, entry.who)
            write_entry(connection, entry)

    def delete(self, case_id: str, entry: Entry) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(cases.delete().filter_by(id=case_id)).rowcount:
                raise NotFoundError("case", "id", case_id)
            connection.execute(marks.delete().filter_by(case_id=case_id))
            drop_pictures(connection, case_id)
            write_entry(connection, entry)


def _mark(
    connection: sa.Connection, case_id: str, crop_ids: Sequence[str], right: bool | None, who: str
) -> dict[str, Any]:
    """A mark is for a crop's whole track, and replaces another mark of that track."""
    rows = connection.execute(crops.select().where(crops.c.id.in_(crop_ids))).all()
    for unknown in set(crop_ids) - {row.id for row in rows}:
        raise UnknownCropError(unknown)
    by_track = {row.track: row.key for row in reversed(rows)}
    tracked = sa.select(crops.c.key).where(crops.c.track.in_(by_track))
    connection.execute(marks.delete().filter_by(case_id=case_id).where(marks.c.crop.in_(tracked)))
    if rows and right is not None:
        mark = {"case_id": case_id, "is_right": right, "who": who, "time": microseconds_now()}
        connection.execute(marks.insert(), [mark | {"crop": key} for key in by_track.values()])
    count = sa.select(sa.func.count()).select_from(marks).filter_by(case_id=case_id)
    if connection.execute(count).scalar_one() > limits.MARKS:
        raise ConflictError(f"a case can have {limits.MARKS:,} marks at most")
    return extent_of(rows) | {"ids": [row.id for row in rows]}
