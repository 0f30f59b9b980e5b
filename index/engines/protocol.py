"""What every search engine offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from index.descriptors import Floats, Keys

Grouping = Literal["track", "camera"]  # a crop with no track is a track of its own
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


@dataclass(frozen=True)
class Entries:
    keys: Keys  # (N,), each new to the index
    vectors: Floats  # (N, D)
    cameras: Sequence[str | None]
    times: Keys  # (N,) microseconds since 1970
    tracks: Sequence[str | None] = ()  # each is one camera's; empty if no crop has one

    def __post_init__(self) -> None:
        if not np.isfinite(self.vectors).all():
            raise ValueError("a vector that isn't finite would spoil every search")


class Index(Protocol):
    """Safe to call from several threads."""

    engine: str

    def __len__(self) -> int: ...

    def empty(self) -> Self:
        """Another index of the same kind."""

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

    def groups(self, keys: Keys, by: Grouping) -> Keys:
        """A number for each key's group."""

    def sample(self, count: int) -> Floats:
        """Up to `count` vectors from all over the index: the same ones, until it changes."""


class Bookmark(NamedTuple):
    """How far a shared index has followed its source."""

    position: int  # in the source's log of changes
    filled_to: int | None  # the last key that it was filled with; None once it has them all


@runtime_checkable
class SharedIndex(Index, Protocol):
    """Lives in a server of its own. Adding a key again replaces it."""

    def named(self, family: str, name: str) -> Self:
        """Another index on the same server."""

    def start(self, bookmark: Bookmark) -> None:
        """Make it anew, with no crops."""

    def bookmark(self) -> Bookmark | None:
        """None if it has to be started."""

    def mark(self, bookmark: Bookmark) -> None: ...

    def drop_siblings(self) -> None:
        """The others of its family."""
