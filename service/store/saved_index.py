"""A copy of the index's contents, in pieces, which a large gallery starts from.

A piece holds the crops of one range of keys. The transaction that changes or deletes a crop deletes
its piece too, so a piece is never out of date and never outlives a crop.
"""

import io
from collections.abc import Callable, Iterator

import numpy as np
import sqlalchemy as sa

from index.engines.protocol import Entries
from service.store.change_log import PIECE_KEYS, ChangeLog
from service.store.database import Database
from service.store.schema import crops, index_pieces

PIECE = sa.select(index_pieces.c.data).where(
    index_pieces.c.number == sa.bindparam("number"), index_pieces.c.name == sa.bindparam("name")
)
NEXT_KEY = sa.select(sa.func.min(crops.c.key)).where(crops.c.key > sa.bindparam("after"))


class SavedIndex:
    def __init__(
        self, database: Database, log: ChangeLog, name: str, transform: Callable[[Entries], Entries]
    ) -> None:
        """`name` tells the vectors of one model and one site transform from any others."""
        self._database, self._log, self._name, self._transform = database, log, name, transform

    def read(self, last: int) -> Iterator[Entries]:
        """The crops up to a key, from their pieces or else from their own rows."""
        for number in self._numbers(0, last):
            if saved := self._database.rows(PIECE, number=number, name=self._name):
                yield _unpacked(saved[0].data)
            else:
                yield from self._from_rows(number, last)

    def save_missing(self, most: int) -> bool:
        """Write up to `most` pieces whose keys are all given out. True if more are missing."""
        own = sa.select(index_pieces.c.number).filter_by(name=self._name)
        saved = {number for (number,) in self._database.rows(own)}
        last = (self._log.ends()[1] + 1) // PIECE_KEYS * PIECE_KEYS - 1
        for number in self._numbers(0, last, saved):
            if not most:
                return True
            with self._database.transaction() as connection:  # so that no crop changes meanwhile
                connection.execute(index_pieces.delete().filter_by(number=number))
                if parts := list(self._from_rows(number, last)):
                    piece = {"number": number, "name": self._name, "data": _packed(parts)}
                    connection.execute(index_pieces.insert(), piece)
            most -= 1
        return False

    def _numbers(self, number: int, last: int, skipped: set[int] | None = None) -> Iterator[int]:
        """Those of the ranges that hold any crop."""
        while True:
            while number in (skipped or ()):
                number += 1
            key = self._database.rows(NEXT_KEY, after=number * PIECE_KEYS - 1)[0][0]
            if key is None or key > last:
                return
            if (number := key // PIECE_KEYS) not in (skipped or ()):
                yield number
            number += 1

    def _from_rows(self, number: int, last: int) -> Iterator[Entries]:
        after, last = number * PIECE_KEYS - 1, min(last, (number + 1) * PIECE_KEYS - 1)
        while after < last and len((stretch := self._log.stretch(after, last)).keys):
            yield self._transform(stretch)
            after = int(stretch.keys[-1])


def _packed(parts: list[Entries]) -> bytes:
    """Each vector is kept in 8 bits, with a scale of its own."""
    vectors = np.concatenate([part.vectors for part in parts])
    scales = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-12) / 127
    numbers = np.hstack([(part.keys, part.times, part.tracks) for part in parts])
    named = [camera or "" for part in parts for camera in part.cameras]
    names, cameras = np.unique(named, return_inverse=True)
    file = io.BytesIO()
    for array in (np.rint(vectors / scales).astype(np.int8), scales, numbers, names, cameras):
        np.save(file, array)
    return file.getvalue()


def _unpacked(data: bytes) -> Entries:
    file = io.BytesIO(data)
    codes, scales, (keys, times, tracks), names, cameras = (np.load(file) for _ in range(5))
    named = np.array([name or None for name in names.tolist()], object)[cameras].tolist()
    return Entries(keys, codes * scales, named, times, tracks)
