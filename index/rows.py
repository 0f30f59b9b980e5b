"""What FAISS doesn't keep about each of its rows: key, camera, time, and whether it is deleted."""

import numpy as np

from index.descriptors import Keys, Mask
from index.protocol import Entries, Filter

GOLDEN = (5**0.5 - 1) / 2
COLUMNS = np.dtype([("key", "i8"), ("time", "i8"), ("camera", "i4"), ("alive", "?")], align=True)


class Rows:
    def __init__(self) -> None:
        self._buffer = np.empty(0, COLUMNS)
        self._table = self._buffer
        self._cameras: dict[str | None, int] = {}

    def __len__(self) -> int:
        return len(self._table)

    @property
    def keys(self) -> Keys:
        return self._table["key"]

    @property
    def alive(self) -> Mask:
        return self._table["alive"]

    def append(self, entries: Entries) -> None:
        start, end = len(self), len(self) + len(entries.keys)
        if end > len(self._buffer):
            self._buffer = np.resize(self._table, 2 * end)
        self._table = self._buffer[:end]
        new = self._table[start:]
        new["key"], new["time"], new["alive"] = entries.keys, entries.times, True
        new["camera"] = [self._cameras.setdefault(c, len(self._cameras)) for c in entries.cameras]

    def bury(self, keys: Keys) -> None:
        self.alive[np.isin(self.keys, keys)] = False

    def mostly_buried(self) -> bool:
        """Compacting only then keeps its cost for each deletion constant."""
        return bool(2 * np.count_nonzero(self.alive) < len(self))

    def compact(self) -> None:
        self._buffer = self._table = self._table[self.alive]

    def spread(self, count: int) -> Keys:
        """Up to `count` living rows, in order. Golden-ratio steps match no camera's rhythm."""
        living = np.flatnonzero(self.alive)
        if len(living) <= count:
            return living
        return living[np.unique((np.arange(count) * GOLDEN % 1 * len(living)).astype(int))]

    def passing(self, where: Filter) -> Mask:
        mask = self.alive.copy()
        if where.cameras:
            mask &= self._seen_by(where.cameras)
        if where.excluded_cameras:
            mask &= ~self._seen_by(where.excluded_cameras)
        if where.since is not None:
            mask &= self._table["time"] >= where.since
        if where.until is not None:
            mask &= self._table["time"] <= where.until
        return mask

    def _seen_by(self, cameras: frozenset[str]) -> Mask:
        return np.isin(self._table["camera"], [self._cameras.get(name, -1) for name in cameras])
