"""The gallery's cameras: how many crops each has, and where its footage is played back."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from service.domain.audit import Entry
from service.store.audit import write_entry
from service.store.database import Database, Row
from service.store.schema import cameras

ALL = cameras.select().order_by("name")
PLAYED = cameras.select().where(cameras.c.playback.is_not(None))
COUNT = (
    cameras.update()
    .where(cameras.c.name == sa.bindparam("camera"))
    .values(crops=cameras.c.crops + sa.bindparam("more"))
)
UNUSED = cameras.delete().where(cameras.c.crops == 0, cameras.c.playback.is_(None))


class Cameras:
    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> dict[str, int]:
        """Of each camera that has crops, by its name."""
        return {row.name: row.crops for row in self._database.rows(ALL) if row.name and row.crops}

    def all(self) -> list[Row]:
        """The `name`, `crops` and `playback` of each."""
        return [row for row in self._database.rows(ALL) if row.name]

    def total(self) -> int:
        """All crops, with those that have no camera."""
        return sum(row.crops for row in self._database.rows(ALL))

    def playbacks(self) -> dict[str, str]:
        return {row.name: row.playback for row in self._database.rows(PLAYED)}

    def set_playback(self, name: str, template: str | None, entry: Entry) -> None:
        with self._database.transaction() as connection:
            change = cameras.update().filter_by(name=name).values(playback=template)
            if not connection.execute(change).rowcount:
                connection.execute(cameras.insert().values(name=name, crops=0, playback=template))
            connection.execute(UNUSED)
            write_entry(connection, entry)


def count_crops(connection: sa.Connection, names: Iterable[str | None], step: int) -> None:
    """Add `step` to a camera's count for each time that it is named."""
    for name, count in Counter(name or "" for name in names).items():
        if not connection.execute(COUNT, {"camera": name, "more": step * count}).rowcount:
            connection.execute(cameras.insert().values(name=name, crops=count))
    if step < 0:
        connection.execute(UNUSED)
