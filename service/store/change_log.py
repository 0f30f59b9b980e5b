"""What an index needs to follow the store: all that is there now, and then each change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from index.descriptors import Keys
from index.protocol import Entries
from model.runtime.model_file import Manifest
from service.store.database import Database
from service.store.packing import unpack
from service.store.schema import changes, crops, descriptors

CHUNK = 512  # rows read at once; more outgrow the cache

DESCRIBED = (descriptors.c.key == crops.c.key) & (descriptors.c.model == sa.bindparam("model"))
ENTRY = (*crops.c["camera_id", "time", "track_id"], descriptors.c.vector)
STRETCH = (
    sa.select(crops.c.key, *ENTRY)
    .join(descriptors, DESCRIBED)
    .where(crops.c.key > sa.bindparam("after"), crops.c.key <= sa.bindparam("last"))
    .order_by(crops.c.key)
    .limit(CHUNK)
)
ENDS = sa.select(
    *(sa.select(sa.func.max(end)).scalar_subquery() for end in (changes.c.position, crops.c.key))
)
CHANGES = (
    sa.select(changes.c.key, *ENTRY, changes.c.position)
    .outerjoin(crops, crops.c.key == changes.c.key)
    .outerjoin(descriptors, DESCRIBED)
    .where(changes.c.position > sa.bindparam("position"))
    .order_by(changes.c.position)
)


@dataclass(frozen=True)
class Changes:
    position: int  # in the log, after these
    added: Entries
    removed: Keys


class ChangeLog:
    """Shows one model's descriptors, and no other's."""

    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._database, self._manifest = database, manifest

    def everything(self) -> Iterator[Changes]:
        """The whole gallery, less some of what the log from that position on will remove.

        It is read a stretch at a time, as a long read would keep deleted crops in the journal.
        """
        position, last = self._database.row(ENDS)
        after, model = 0, self._manifest.id
        while rows := self._database.rows(STRETCH, after=after, last=last, model=model):
            yield Changes(position or 0, self._entries(rows), np.empty(0, np.int64))
            after = rows[-1].key

    def after(self, position: int) -> Iterator[Changes]:
        """A crop that was both added and deleted since `position` shows as removed only."""
        with self._database.engine.connect() as connection:
            found = connection.execute(CHANGES, {"position": position, "model": self._manifest.id})
            for rows in found.partitions(CHUNK):
                added = self._entries([row for row in rows if row.vector is not None])
                removed = np.array([row.key for row in rows if row.vector is None], np.int64)
                yield Changes(rows[-1].position, added, removed)

    def forget(self, position: int) -> None:
        """Drop what the index has already taken in."""
        with self._database.transaction() as connection:
            connection.execute(changes.delete().where(changes.c.position < position))

    def _entries(self, rows: Sequence[Sequence[Any]]) -> Entries:
        keys, cameras, times, tracks, vectors, *_ = zip(*rows, strict=True) if rows else [()] * 5
        return Entries(
            np.array(keys, np.int64),
            unpack(vectors, self._manifest.vector_size),
            cameras,
            np.array(times, np.int64),
            tracks,
        )
