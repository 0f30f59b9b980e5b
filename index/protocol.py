"""What every search engine offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from index.descriptors import Floats, Keys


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

    def __post_init__(self) -> None:
        if not np.isfinite(self.vectors).all():
            raise ValueError("a vector that isn't finite would spoil every search")


class Index(Protocol):
    """Safe to call from several threads."""

    engine: str

    def __len__(self) -> int: ...

    def add(self, entries: Entries) -> None: ...

    def remove(self, keys: Keys) -> None:
        """Unknown keys are passed over."""

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        """The `count` keys of highest cosine among all that pass the filter, best first.

        A large index may pass over a few near ones, but always fills `count` if enough pass.
        """

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        """What `nearest` gives, and those keys' vectors."""

    def sample(self, count: int) -> Floats:
        """Up to `count` vectors from all over the index: the same ones, until it changes."""
