"""The gallery's own row: its models, its retention and its next key."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from service.domain.access import SERVER, Caller
from service.domain.audit import Entry
from service.domain.errors import ModelChangedError
from service.domain.times import MICROSECOND
from service.store.audit import write_entry
from service.store.database import Database
from service.store.schema import gallery, index_pieces, model_files, site

STATE = gallery.select()
TAKE_KEYS = (
    gallery.update()
    .values(next_key=gallery.c.next_key + sa.bindparam("count"))
    .returning(*gallery.c["next_key", "model", "next_model"])
)


@dataclass(frozen=True)
class GalleryState:
    """See `service.store.schema` for the fields."""

    id: str
    model: str | None
    next_model: str | None
    model_choice: str | None
    has_leftovers: bool
    retention: int | None
    next_key: int


class GalleryRow:
    def __init__(self, database: Database) -> None:
        self._database = database

    def state(self, connection: sa.Connection | None = None) -> GalleryState:
        row = connection.execute(STATE).one() if connection else self._database.rows(STATE)[0]
        return GalleryState(**row._asdict())

    def set_retention(self, age: timedelta | None) -> None:
        value = age // MICROSECOND if age else None
        change = gallery.update().where(gallery.c.retention.is_distinct_from(value))
        with self._database.transaction() as connection:
            if connection.execute(change.values(retention=value)).rowcount:
                seconds = age.total_seconds() if age else None
                write_entry(connection, Entry.of(Caller(SERVER), "set_retention", seconds=seconds))

    def choose_model(self, wanted: str, model_choice: str, old_can_serve: bool) -> None:
        """Begin the change to a model, unless the gallery is on it already."""
        with self._database.transaction() as connection:
            state = self.state(connection)
            model = state.model if old_can_serve or state.model == wanted else None
            next_model = None if model == wanted else wanted
            connection.execute(
                gallery.update().values(
                    model=model,
                    next_model=next_model,
                    model_choice=model_choice,
                    has_leftovers=state.has_leftovers or state.next_model not in (None, wanted),
                )
            )

    def swap(self, connection: sa.Connection, title: str, damaged: list[str]) -> None:
        """Put the next model in the place of the old one."""
        state = self.state(connection)
        change = {"model": state.next_model, "next_model": None, "has_leftovers": True}
        connection.execute(gallery.update().values(change))
        connection.execute(site.delete().where(site.c.model != state.next_model))
        connection.execute(index_pieces.delete())
        if state.next_key > 1:
            entry = Entry.of(Caller(SERVER), "change_model", model=title, damaged=damaged)
            write_entry(connection, entry)

    def share_model_file(self, model: str, data: bytes) -> None:
        """Keep a model file where other replicas find it, and drop those that are out of use."""
        with self._database.transaction() as connection:
            state = self.state(connection)
            others = {state.model, state.next_model} - {model, None}
            connection.execute(model_files.delete().where(model_files.c.id.not_in(others)))
            connection.execute(model_files.insert(), {"id": model, "data": data})

    def shared_model_file(self, model: str) -> bytes | None:
        rows = self._database.rows(model_files.select().filter_by(id=model))
        return rows[0].data if rows else None


def take_keys(connection: sa.Connection, count: int, model: str | None = None) -> range:
    """Keys that were never used. New crops must come with descriptors of the model in use."""
    row = connection.execute(TAKE_KEYS, {"count": count}).one()
    if model not in (None, row.model or row.next_model):
        raise ModelChangedError
    return range(row.next_key - count, row.next_key)
