"""A track: one person's passage before one camera.

Trackers reuse their numbers, so a client's `track_id` only helps to find the track. Crops with one
camera and `track_id` are one track while no gap between them is over five minutes, in whatever
order they arrive. A crop with no `track_id` is a track of its own.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Protocol

from pydantic import BaseModel

LONGEST_GAP = 5 * 60 * 10**6  # microseconds


class Period(Protocol):
    @property
    def first(self) -> int: ...

    @property
    def last(self) -> int: ...


class Span(BaseModel):
    """The crops of one track that pass a query's filters."""

    crops: int
    first: datetime
    last: datetime


def passages[Part: Period](parts: Iterable[Part]) -> list[list[Part]]:
    """Group the crops and tracks that share a camera and a `track_id` into passages."""
    groups: list[list[Part]] = []
    end = 0
    for part in sorted(parts, key=lambda part: part.first):
        if groups and part.first - end <= LONGEST_GAP:
            groups[-1].append(part)
            end = max(end, part.last)
        else:
            groups.append([part])
            end = part.last
    return groups
