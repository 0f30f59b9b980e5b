"""A sample of the gallery in which each person counts about once, however long they linger.

Crops that are much more alike than strangers are one look. The verdict learns from the looks how
alike strangers are, and the site's whitening is fitted on them. Neither needs a label.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Floats, Keys, Mask
from index.engines.protocol import Entries

CAPACITY = 4096
SAME_LOOK = 0.4  # Two crops are one look within this share of the distance between strangers.
LEAST_SPREAD = 0.5  # Crops nearer than this share of the model's stranger distance are no crowd.
UNKNOWN_STRANGER = 0.6  # stands in for that distance where a model has no calibration
LOTS = 2**32
LOT_FACTOR = 2654435761
BLOCK = 256  # rows whose cosines are held at once
STALE_SHARE = 0.05  # So many crops may wait to be sampled before a search has to wait for them.


class Crowd(NamedTuple):
    """One look of each sampled person, as the index compares them."""

    vectors: Floats  # (K, D)
    people: float = 0  # about how many the whole gallery holds
    lookalike: float = 1  # as `usual_distances` gives it, for the model's own vectors
    looks: float = 0  # about how many the whole gallery holds, with each camera's counted apart


def usual_distances(distances: Floats) -> tuple[float, float]:
    """The distance between two strangers, and that to a look-alike as a share of it.

    Each row has one crop's distances to others, with NaN for those that show the same person.
    """
    ranks = np.isfinite(distances).sum(axis=1, keepdims=True) // [20, 2]
    near, middle = np.take_along_axis(np.sort(distances), ranks, 1).T.clip(min=1e-6)
    return float(np.median(middle)), float(np.median(near / middle))


@dataclass(frozen=True)
class Rows:
    keys: Keys
    lots: Keys
    cameras: NDArray[np.str_]  # empty for a crop with no camera
    raw: Floats  # as the model gave them
    vectors: Floats  # as the index has them
    first: Mask  # no other camera had shown this look before

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Keys | Mask | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


class Looks:
    """Each track draws a lot, and only lots under a limit are sampled. Any thread may call it."""

    def __init__(self, size: int, stranger: float | None, crops: int = 0) -> None:
        """`stranger` is the model's usual distance between two people. `crops` are to come."""
        self._stranger = stranger or UNKNOWN_STRANGER
        self.lot_limit = LOTS * 4 * CAPACITY // max(crops, 4 * CAPACITY)
        keys, vectors = np.empty(0, np.int64), np.empty((0, size), np.float32)
        self._rows = Rows(keys, keys, np.empty(0, str), vectors, vectors, np.empty(0, bool))
        self._waiting: list[Rows] = []
        self._same_look: dict[str, float] = {}  # the cosine above which, by camera
        self._changes = 0  # to the rows, since all were last compared
        self._stale = 0  # crops added or removed since the crowd was made
        self._crowd = Crowd(vectors)
        self._lock = threading.Lock()

    @classmethod
    def of(
        cls, raw: Floats, transformed: Floats, cameras: Sequence[str | None], stranger: float | None
    ) -> Self:
        """Of crops that are each a track of their own, with their rows for keys."""
        looks, rows = cls(raw.shape[1], stranger, len(raw)), np.arange(len(raw))
        looks.add(Entries(rows, raw, cameras, rows, rows), transformed)
        return looks

    def add(self, entries: Entries, transformed: Floats) -> None:
        lots = entries.tracks % 2**31 * LOT_FACTOR % LOTS
        drawn = np.flatnonzero(lots < self.lot_limit)
        drawn = drawn[entries.vectors[drawn].any(axis=1)]
        if not len(drawn):
            return
        cameras = np.array([entries.cameras[row] or "" for row in drawn.tolist()])
        raw, first = entries.vectors[drawn], np.ones(len(drawn), bool)
        with self._lock:
            self._waiting.append(
                Rows(entries.keys[drawn], lots[drawn], cameras, raw, transformed[drawn], first)
            )
            self._stale += len(drawn)
            if self._stale >= max(BLOCK, len(self._rows) // 4):
                self._settle()

    def remove(self, keys: Keys) -> None:
        with self._lock:
            self._waiting = [rows[~np.isin(rows.keys, keys)] for rows in self._waiting]
            if gone := int(np.count_nonzero(removed := np.isin(self._rows.keys, keys))):
                self._rows = self._rows[~removed]
                self._changes += gone
                self._stale += gone

    def crowd(self) -> Crowd:
        if self._stale > STALE_SHARE * len(self._crowd.vectors) and (
            self._lock.acquire(blocking=len(self._crowd.vectors) < 4 * BLOCK)
        ):
            try:
                self._settle()
            finally:
                self._lock.release()
        return self._crowd

    def rows(self) -> Rows:
        """One look of each sampled person from each camera that saw them."""
        with self._lock:
            self._settle()
            return self._rows

    def outdrawn(self, crops: int) -> bool:
        """Whether a gallery that has shrunk to this many crops would now give far more looks."""
        return self.lot_limit < LOTS and crops * self.lot_limit / LOTS < CAPACITY / 8

    def _settle(self) -> None:
        if not self._stale:
            return
        old, rows = self._rows, Rows.joined([self._rows, *self._waiting])
        afresh = self._changes >= len(old) / 4
        start, rough = 0 if afresh else len(old), []
        for camera in map(str, np.unique(rows.cameras)):
            if afresh or camera not in self._same_look:
                is_known = np.count_nonzero(old.cameras == camera) >= 16
                self._measure(camera, old if is_known else rows)
                rough += [] if is_known else [camera]
        rows = self._distinct(rows, start)
        if rough:  # Someone who lingers may have made up most of those cameras' crops.
            for camera in rough:
                self._measure(camera, rows)
            rows = self._distinct(rows, start)
        self._changes = (0 if afresh else self._changes) + max(len(rows) - len(old), 0)
        if len(rows) > CAPACITY:
            self.lot_limit = int(np.partition(rows.lots, CAPACITY)[CAPACITY]) + 1
            rows = rows[rows.lots < self.lot_limit]
        self._rows, self._waiting, self._stale = rows, [], 0
        people, looks = np.multiply([rows.first.sum(), len(rows)], LOTS / self.lot_limit)
        lookalike = _lookalike(rows.raw[rows.first])
        self._crowd = Crowd(rows.vectors[rows.first], people, lookalike, looks)

    def _measure(self, camera: str, rows: Rows) -> None:
        """Set the camera's limit from the usual distance between two strangers in its rows."""
        own, spread = np.flatnonzero(rows.cameras == camera), self._stranger
        if len(own) >= 4:
            some = rows.raw[own[:: -(-len(own) // BLOCK)]]
            distances = 1 - (some @ some.T)[np.triu_indices(len(some), 1)]
            spread = max(float(np.median(distances)), LEAST_SPREAD * self._stranger)
        self._same_look[camera] = 1 - SAME_LOOK * spread

    def _distinct(self, rows: Rows, start: int) -> Rows:
        """Drop each row from `start` on that repeats an earlier look of its camera."""
        kept, first = np.ones(len(rows), bool), rows.first.copy()
        names, cameras = np.unique(rows.cameras, return_inverse=True)
        limits = np.array([self._same_look[name] for name in names], np.float32)[cameras]
        for block in range(start, len(rows), BLOCK):
            end = min(block + BLOCK, len(rows))
            alike = rows.raw[block:end] @ rows.raw[:end].T > limits[block:end, None]
            for row in range(block, end):
                earlier = np.flatnonzero(alike[row - block, :row] & kept[:row])
                kept[row] = cameras[row] not in cameras[earlier]
                first[row] = not first[earlier].any()
        rows.first[:] = first
        return rows[kept]


def _lookalike(looks: Floats) -> float:
    if len(looks) < 2:
        return 1
    some = looks[:: -(-len(looks) // (2 * BLOCK))]
    distances = 1 - some[: BLOCK // 2] @ some.T
    np.fill_diagonal(distances, np.nan)
    return usual_distances(distances)[1]
