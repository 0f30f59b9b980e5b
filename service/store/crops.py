"""Reading crops' records and pictures."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from index.descriptors import Keys
from index.engines.protocol import Filter
from service.domain.crops import Record, StoredImage
from service.domain.errors import RefusalError, UnknownCropError
from service.domain.times import from_microseconds
from service.domain.tracks import Span
from service.store.database import Database, Row, in_chunks
from service.store.schema import crops, different_people, images, tracks
from service.store.selection import Selection

RECORD = sa.select(
    *crops.c["key", "id", "camera_id", "time", "track", "label", "box", "metadata"],
    tracks.c.track_id,
).join(tracks, tracks.c.key == crops.c.track)
RECORDS = RECORD.where(crops.c.key.in_(sa.bindparam("keys")))
IMAGE = sa.select(*images.c["media_type", "data"]).join(crops, images.c.key == crops.c.key)
KEYS = sa.select(*crops.c["id", "key"]).where(crops.c.id.in_(sa.bindparam("ids")))
COUNT = sa.select(sa.func.count()).select_from(crops)
ENDS = sa.func.min(crops.c.time), sa.func.max(crops.c.time)


class Crops:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    def record(self, crop_id: str) -> Record:
        return record_of(self._of_crop(RECORD, crop_id))

    def records(self, keys: Collection[int]) -> dict[int, Record]:
        """By key, those that are still stored."""
        rows = (row for chunk in in_chunks(keys) for row in self._rows(RECORDS, keys=chunk))
        return {row.key: record_of(row) for row in rows}

    def image(self, crop_id: str) -> StoredImage:
        return StoredImage(*self._of_crop(IMAGE, crop_id))

    def pictures(self, keys: Collection[int]) -> Iterator[tuple[int, StoredImage]]:
        for chunk in in_chunks(keys, 256):
            for row in self._rows(images.select().where(images.c.key.in_(chunk))):
                yield row.key, StoredImage(row.media_type, row.data)

    def keys_of(self, ids: Sequence[str]) -> Keys:
        """In the same order. An unknown id is refused."""
        known = {row.id: row.key for chunk in in_chunks(ids) for row in self._rows(KEYS, ids=chunk)}
        for unknown in (crop_id for crop_id in ids if crop_id not in known):
            raise UnknownCropError(unknown)
        return np.array([known[crop_id] for crop_id in ids], np.int64)

    def keys(self, selection: Selection, most: int) -> Keys:
        """The newest that are selected."""
        statement = sa.select(crops.c.key).where(*selection.conditions())
        rows = self._rows(statement.order_by(crops.c.key.desc()).limit(most))
        return np.array([key for (key,) in rows], np.int64)

    def keys_in_tracks(self, track_keys: Collection[int], where: Filter) -> Keys:
        """The first and last crop of each of these tracks, among those that pass the filter."""
        ends = sa.select(sa.func.min(crops.c.key), sa.func.max(crops.c.key)).group_by(crops.c.track)
        ends = ends.where(crops.c.track.in_(track_keys), *Selection(where).conditions())
        return np.unique(np.array([tuple(row) for row in self._rows(ends)], np.int64))

    def ids_by_file(self, files: Collection[str]) -> dict[str, list[str]]:
        """The crops whose metadata names one of these as their `file`."""
        file, found = crops.c.metadata["file"].as_string(), dict[str, list[str]]()
        for chunk in in_chunks(files, 30_000):
            for row in self._rows(sa.select(crops.c.id, file.label("file")).where(file.in_(chunk))):
                found.setdefault(row.file, []).append(row.id)
        return found

    def told_apart(self) -> set[int]:
        """The crops whose best match an operator has said is someone else."""
        return {key for row in self._rows(different_people.select()) for key in row}

    def last_key(self) -> int:
        return self._database.row(sa.select(sa.func.max(crops.c.key)))[0] or 0

    def count(self, selection: Selection) -> int:
        return self._database.row(COUNT.where(*selection.conditions()))[0]

    def count_living(self, keys: Collection[int]) -> int:
        counts = (COUNT.where(crops.c.key.in_(chunk)) for chunk in in_chunks(keys))
        return sum(self._database.row(count)[0] for count in counts)

    def spans(self, track_keys: Collection[int], where: Filter) -> dict[int, Span]:
        """By key, the part of each of these tracks that passes the filter."""
        statement = sa.select(crops.c.track, sa.func.count(), *ENDS).group_by(crops.c.track)
        statement = statement.where(crops.c.track.in_(track_keys), *Selection(where).conditions())
        return {
            track: Span(crops=count, first=from_microseconds(first), last=from_microseconds(last))
            for track, count, first, last in map(tuple, self._rows(statement))
        }

    def tracks_of(self, selection: Selection, most: int) -> Sequence[Row]:
        """The rows of the tracks that hold the selected crops."""
        held = sa.select(crops.c.track).where(*selection.conditions())
        return self._rows(tracks.select().where(tracks.c.key.in_(held)).limit(most))

    def page(
        self,
        selection: Selection,
        cursor: str | None,
        limit: int,
        newest_first: bool,
        by_time: bool,
    ) -> tuple[list[Record], str | None]:
        """Records in the order that they came or were taken, and the next page's cursor, if any."""
        order = crops.c["time", "key"] if by_time else crops.c["key",]
        statement = RECORD.where(*selection.conditions()).limit(limit + 1)
        if cursor and cursor != "0":
            if len(place := tuple(map(int, cursor.split("_")))) != len(order):
                raise RefusalError("cursor: it is from a listing in another order")
            row = sa.tuple_(*order)
            statement = statement.where(row < place if newest_first else row > place)
        rows = self._rows(statement.order_by(*(c.desc() if newest_first else c for c in order)))
        last = rows[limit - 1]._mapping if len(rows) > limit else None
        following = "_".join(str(last[column]) for column in order) if last else None
        return [record_of(row) for row in rows[:limit]], following

    def labelled(self) -> Sequence[Row]:
        columns = crops.c["key", "label_key", "camera_id", "track", "digest"]
        return self._rows(sa.select(*columns).where(crops.c.label_key.is_not(None)).order_by("key"))

    def _of_crop(self, statement: sa.Select[Any], crop_id: str) -> Row:
        if not (rows := self._rows(statement.where(crops.c.id == crop_id))):
            raise UnknownCropError(crop_id)
        return rows[0]


def record_of(row: Row) -> Record:
    return Record(timestamp=from_microseconds(row.time), **row._asdict())
