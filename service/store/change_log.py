"""What an index needs to follow the store: all that is there now, and then each change."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from index.descriptors import Keys, as_keys
from index.engines.protocol import Entries, IndexDownError
from index.looks import LOT_FACTOR, LOTS
from model.runtime.model_file import Manifest
from service.store.database import Database, in_chunks
from service.store.packing import unpack
from service.store.schema import changes, crops, descriptors, gallery, index_pieces, tracks

CHUNK = 512  # rows read at once; more outgrow the cache
PIECE_KEYS = 4096  # in each piece of `service.store.saved_index`
KEPT_FOR_OTHERS = 100_000  # changes; a replica that falls further behind fills a new index

DESCRIBED = (descriptors.c.key == crops.c.key) & (descriptors.c.model == sa.bindparam("model"))
ENTRY = (*crops.c["camera_id", "time", "track"], descriptors.c.vector)
STRETCH = (
    sa.select(crops.c.key, *ENTRY)
    .join(descriptors, DESCRIBED)
    .where(crops.c.key > sa.bindparam("after"), crops.c.key <= sa.bindparam("last"))
    .order_by(crops.c.key)
    .limit(CHUNK)
)
DRAWN = STRETCH.where(crops.c.track % 2**31 * LOT_FACTOR % LOTS < sa.bindparam("lot_limit"))
_OWN = crops.alias()
FIRST_CROP = (
    sa.select(sa.func.min(_OWN.c.key)).where(_OWN.c.track == tracks.c.key).scalar_subquery()
)
NEWEST = (
    sa.select(crops.c.key, *ENTRY)
    .select_from(tracks)
    .join(crops, crops.c.key == FIRST_CROP)
    .join(descriptors, DESCRIBED)
    .where(tracks.c.camera_id.is_not(None))
    .order_by(tracks.c.key.desc())
)
ENDS = sa.select(sa.select(sa.func.max(changes.c.position)).scalar_subquery(), gallery.c.next_key)
CHANGES = (
    sa.select(changes.c.key, *ENTRY, *changes.c["position", "model"])
    .outerjoin(crops, crops.c.key == changes.c.key)
    .outerjoin(descriptors, DESCRIBED)
    .where(changes.c.position > sa.bindparam("position"))
    .order_by(changes.c.position)
    .limit(CHUNK)
)
START = sa.select(sa.func.min(changes.c.position))
NEW = changes.insert()


@dataclass(frozen=True)
class Changes:
    position: int  # in the log, after these
    added: Entries  # as they are now; an index may have an earlier state of some
    removed: Keys


class OutOfStepError(IndexDownError):
    def __init__(self) -> None:
        super().__init__("the index is being filled again from the store")


def log_additions(connection: sa.Connection, keys: Iterable[int], model: str | None = None) -> None:
    """Of new crops, or of new descriptors of one model."""
    connection.execute(NEW, [{"key": key, "model": model} for key in keys])


def log_changes(connection: sa.Connection, keys: Sequence[int]) -> None:
    """Of crops that were changed or deleted."""
    log_additions(connection, keys)
    for numbers in in_chunks({key // PIECE_KEYS for key in keys}):
        connection.execute(index_pieces.delete().where(index_pieces.c.number.in_(numbers)))


def trim_log(database: Database, position: int) -> None:
    """Drop what every index has already taken in."""
    position -= KEPT_FOR_OTHERS if database.shared else 0
    if position > (database.row(START)[0] or position):
        with database.transaction() as connection:
            connection.execute(changes.delete().where(changes.c.position < position))


class ChangeLog:
    """Shows one model's descriptors, and no other's."""

    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._database, self._manifest = database, manifest

    def ends(self) -> tuple[int, int]:
        """The log's last position, and the highest key at that moment."""
        position, next_key = self._database.row(ENDS)
        return position or 0, next_key - 1

    def stretch(self, after: int, last: int, lot_limit: int = LOTS) -> Entries:
        """The next crops by key. One long read would keep deleted crops in the journal."""
        asked = {"after": after, "last": last, "model": self._manifest.id, "lot_limit": lot_limit}
        return self._entries(self._database.rows(STRETCH if lot_limit == LOTS else DRAWN, **asked))

    def newest_tracks(self, most: int) -> Entries:
        """The first crop of each of the newest tracks that have a camera."""
        return self._entries(self._database.rows(NEWEST.limit(most), model=self._manifest.id))

    def after(self, position: int) -> tuple[Changes | None, bool]:
        """The next changes, and whether more may follow.

        A crop that was both added and deleted since `position` shows as removed only.
        """
        model = self._manifest.id
        rows = self._database.rows(CHANGES, position=position, model=model)
        if not rows:
            return None, False
        if rows[0].position != position + 1 and not self.reaches(position):  # or one rolled back
            raise OutOfStepError
        own = {row.key: row for row in rows if row.model in (None, model)}.values()
        added = self._entries([row for row in own if row.vector is not None])
        removed = np.array([row.key for row in own if row.track is None], np.int64)
        return Changes(rows[-1].position, added, removed), len(rows) == CHUNK

    def reaches(self, position: int) -> bool:
        """False if the log is trimmed past it, or the database was restored to before it."""
        (start,) = self._database.row(START)
        return (start or 1) - 1 <= position <= self.ends()[0]

    def index_lock(self) -> AbstractContextManager[object]:
        return self._database.index_lock()

    def _entries(self, rows: Sequence[Sequence[Any]]) -> Entries:
        keys, cameras, times, tracks, vectors, *_ = zip(*rows, strict=True) if rows else [()] * 5
        unpacked = unpack(vectors, self._manifest.vector_size)
        return Entries(as_keys(keys), unpacked, cameras, as_keys(times), as_keys(tracks))
