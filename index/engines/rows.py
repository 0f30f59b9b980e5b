"""What FAISS doesn't keep of each row: key, camera, track, time, and whether it is deleted."""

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


class Rows:
    def __init__(self) -> None:
        self.living = 0
        self._count = 0
        self._buffers: dict[str, NDArray[Any]] = {n: np.empty(0, k) for n, k in COLUMNS.items()}
        self._cameras: dict[str | None, int] = {}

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

    def append(self, entries: Entries) -> None:
        start, end = self._count, self._count + len(entries.keys)
        cameras = [self._cameras.setdefault(c, len(self._cameras)) for c in entries.cameras]
        new = dict(
            zip(COLUMNS, (entries.keys, entries.times, cameras, entries.tracks, True), strict=True)
        )
        for name, values in new.items():
            if end > len(self._buffers[name]):
                self._buffers[name] = np.resize(self._column(name), end + end // 2)
            self._buffers[name][start:end] = values
        self._count = end
        self.living += end - start

    def bury(self, keys: Keys) -> None:
        self.alive[np.isin(self.keys, keys)] = False
        self.living = int(np.count_nonzero(self.alive))

    def mostly_buried(self) -> bool:
        """Compacting only then keeps its cost for each deletion constant."""
        return 2 * self.living < self._count

    def compact(self) -> None:
        self._buffers = {name: self._column(name)[self.alive] for name in COLUMNS}
        self._count = self.living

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
            mask &= self._column("time") >= where.since
        if where.until is not None:
            mask &= self._column("time") <= where.until
        if where.excluded_keys:
            mask &= ~np.isin(self.keys, list(where.excluded_keys))
        if where.excluded_tracks:
            mask &= ~np.isin(self._column("track"), list(where.excluded_tracks))
        return mask

    def _seen_by(self, cameras: frozenset[str]) -> Mask:
        return np.isin(self._column("camera"), [self._cameras.get(name, -1) for name in cameras])

    def _column(self, name: str) -> NDArray[Any]:
        return self._buffers[name][: self._count]
