"""What FAISS doesn't keep of each row: key, camera, track, time, and whether it is deleted."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Keys, Mask
from index.engines.protocol import Entries, Filter, Grouping

GOLDEN = (5**0.5 - 1) / 2
COLUMNS = {
    "key": np.int64,
    "time": np.int64,
    "camera": np.int32,
    "track": np.int64,
    "alive": np.bool_,
}
BLOCK = 256  # rows. Crops come about in order, so a range of keys or times lies in few blocks.
RANGED = ("key", "time")  # the columns whose least and greatest values each block keeps
SAMPLE = np.arange(512) * GOLDEN % 1  # These steps match no camera's rhythm.
LEAST, GREATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


class Rows:
    def __init__(self) -> None:
        self.living = 0
        self._count = 0
        self._buffers: dict[str, NDArray[Any]] = {n: np.empty(0, k) for n, k in COLUMNS.items()}
        self._ranges = {name: np.empty((2, 0), np.int64) for name in RANGED}
        self._cameras: dict[str, int] = {}  # The empty name is for crops with no camera.

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Keys:
        return self._column("key")

    @property
    def alive(self) -> Mask:
        return self._column("alive")

    def groups(self, by: Grouping) -> Keys:
        return self._column(by)

    def camera_numbers(self, names: Iterable[str]) -> list[int]:
        return [self._cameras[name] for name in names if name in self._cameras]

    def camera_names(self, numbers: Iterable[int]) -> frozenset[str]:
        names = list(self._cameras)
        return frozenset(names[number] for number in numbers)

    def append(self, entries: Entries) -> None:
        start, end = self._count, self._count + len(entries.keys)
        cameras = [self._cameras.setdefault(c or "", len(self._cameras)) for c in entries.cameras]
        values = entries.keys, entries.times, cameras, entries.tracks, True
        for name, new in zip(COLUMNS, values, strict=True):
            if end > len(self._buffers[name]):
                self._buffers[name] = np.resize(self._column(name), end + end // 2)
            self._buffers[name][start:end] = new
        self._count = end
        self.living += end - start
        self._measure_from(start // BLOCK)

    def bury(self, keys: Keys) -> None:
        if len(keys):
            rows = self._within("key", int(keys.min()), int(keys.max()))
            gone = rows[np.isin(self.keys[rows], keys) & self.alive[rows]]
            self.alive[gone] = False
            self.living -= len(gone)

    def mostly_buried(self) -> bool:
        """Compacting only then keeps its cost for each deletion constant."""
        return 2 * self.living < self._count

    def compact(self) -> None:
        self._buffers = {name: self._column(name)[self.alive] for name in COLUMNS}
        self._count = self.living
        self._measure_from(0)

    def spread(self, count: int) -> Keys:
        """Up to `count` living rows from all over, in order."""
        living = np.flatnonzero(self.alive)
        if len(living) <= count:
            return living
        return living[np.unique((np.arange(count) * GOLDEN % 1 * len(living)).astype(int))]

    def share(self, where: Filter) -> float:
        """About how many of the rows pass."""
        return float(self.passing(where, (SAMPLE * self._count).astype(int)).mean())

    def selected(self, where: Filter) -> Keys:
        """The rows that pass, in order."""
        if where.since is None and where.until is None:
            return np.flatnonzero(self.passing(where))
        since = LEAST if where.since is None else where.since
        rows = self._within("time", since, GREATEST if where.until is None else where.until)
        return rows[self.passing(where, rows)]

    def passing(self, where: Filter, rows: Keys | slice = slice(None)) -> Mask:
        mask = self.alive[rows].copy()
        if where.cameras:
            mask &= _among(self._column("camera")[rows], self.camera_numbers(where.cameras))
        for name, excluded in (
            ("camera", self.camera_numbers(where.excluded_cameras)),
            ("key", list(where.excluded_keys)),
            ("track", list(where.excluded_tracks)),
        ):
            if excluded:
                mask &= ~_among(self._column(name)[rows], excluded)
        if where.since is not None:
            mask &= self._column("time")[rows] >= where.since
        if where.until is not None:
            mask &= self._column("time")[rows] <= where.until
        return mask

    def _within(self, name: str, low: int, high: int) -> Keys:
        """The rows of the blocks that may hold values in this range."""
        least, greatest = self._ranges[name][:, : -(-self._count // BLOCK)]
        blocks = np.flatnonzero((greatest >= low) & (least <= high))
        rows = (blocks[:, None] * BLOCK + np.arange(BLOCK)).ravel()
        return rows[: np.searchsorted(rows, self._count)]

    def _measure_from(self, block: int) -> None:
        starts = np.arange(0, self._count - block * BLOCK, BLOCK)
        end = block + len(starts)
        for name, ranges in self._ranges.items():
            if end > ranges.shape[1]:
                ranges = self._ranges[name] = np.pad(ranges, ((0, 0), (0, end)))
            values = self._column(name)[block * BLOCK :]
            ranges[:, block:end] = [
                each.reduceat(values, starts) for each in (np.minimum, np.maximum)
            ]

    def _column(self, name: str) -> NDArray[Any]:
        return self._buffers[name][: self._count]


def _among(values: NDArray[Any], wanted: list[int]) -> Mask:
    return np.asarray(values == wanted[0] if len(wanted) == 1 else np.isin(values, wanted))
