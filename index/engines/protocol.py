"""What every search engine offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from index.descriptors import Floats, Keys

Grouping = Literal["track", "camera"]
LEADERS = 4  # of a group: its stripes may put another of them first
ROUND_ROWS = 1000  # searched for at once, until enough groups are found


class IndexDownError(Exception):
    """The index can't answer for now."""


@dataclass(frozen=True)
class Filter:
    cameras: frozenset[str] = frozenset()  # empty: any camera, or none
    excluded_cameras: frozenset[str] = frozenset()
    since: int | None = None  # microseconds since 1970; both ends count
    until: int | None = None
    excluded_keys: frozenset[int] = frozenset()
    excluded_tracks: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Entries:
    keys: Keys  # (N,), each new to the index
    vectors: Floats  # (N, D)
    cameras: Sequence[str | None]
    times: Keys  # (N,) microseconds since 1970
    tracks: Keys  # (N,) the keys of their tracks

    def __post_init__(self) -> None:
        if not np.isfinite(self.vectors).all():
            raise ValueError("a vector that isn't finite would spoil every search")


class Index(Protocol):
    """Safe to call from several threads."""

    engine: str

    def add(self, entries: Entries) -> None: ...

    def remove(self, keys: Keys) -> None:
        """Unknown keys are passed over."""

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        """The `count` keys of highest cosine among all that pass the filter, best first.

        A large index may pass over a few near ones, but always fills `count` if enough pass.
        """

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        """What `nearest` gives, and those keys' vectors."""

    def leaders(self, vector: Floats, count: int, where: Filter, by: Grouping) -> Keys:
        """The few nearest keys of each of the `count` nearest groups."""


@runtime_checkable
class LocalIndex(Index, Protocol):
    """Lives in this process."""

    def __len__(self) -> int: ...

    def empty(self) -> Self:
        """Another index of the same kind."""


class Bookmark(NamedTuple):
    """How far a shared index has followed its source."""

    position: int  # in the source's log of changes
    filled_to: int | None  # the last key that it was filled with; None once it has them all


@runtime_checkable
class SharedIndex(Index, Protocol):
    """Lives in a server of its own, where a search may not show the last moment's writes.

    Adding a key again replaces it.
    """

    shown: Bookmark | None  # Searches show all up to here, as of the last call of `bookmark`.

    def named(self, family: str, name: str) -> Self:
        """Another index on the same server."""

    def start(self, bookmark: Bookmark) -> None:
        """Make it anew, with no crops."""

    def bookmark(self, wait: bool = False) -> Bookmark | None:
        """None if it has to be started. Unless it waits, it may miss others' latest marks."""

    def mark(self, bookmark: Bookmark) -> None: ...

    def drop_siblings(self, kept: list[SharedIndex]) -> None:
        """Drop the other indexes of its family, but for those that are kept."""
