"""Which crops a listing, a deletion or a labelling means."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa

from index.engines.protocol import Filter
from service.store.schema import crops


@dataclass(frozen=True)
class Selection:
    """Crops that pass every part that is set."""

    where: Filter = field(default_factory=Filter)
    ids: frozenset[str] = frozenset()
    label: str | None = None
    track_id: str | None = None
    labelled: bool = False

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        where = self.where
        if where.cameras:
            yield crops.c.camera_id.in_(where.cameras)
        if where.excluded_cameras:
            yield crops.c.camera_id.is_(None) | crops.c.camera_id.not_in(where.excluded_cameras)
        if where.since is not None:
            yield crops.c.time >= where.since
        if where.until is not None:
            yield crops.c.time <= where.until
        if self.ids:
            yield crops.c.id.in_(self.ids)
        if self.label is not None:
            yield crops.c.label == self.label
        if self.labelled:
            yield crops.c.label.is_not(None)
        if self.track_id is not None:
            yield crops.c.track_id == self.track_id


def in_track(camera_id: str | None, track_id: str) -> sa.ColumnElement[bool]:
    """Trackers number each camera's tracks on their own, so a track is named by both."""
    return (crops.c.track_id == track_id) & crops.c.camera_id.is_not_distinct_from(camera_id)
