"""Which crops a listing, a deletion or a correction means."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa

from index.engines.protocol import Filter
from model.names import name_key
from service.store.schema import crops, tracks


@dataclass(frozen=True)
class Selection:
    """Crops that pass every part that is set."""

    where: Filter = field(default_factory=Filter)
    ids: frozenset[str] = frozenset()
    label: str | None = None
    track_id: str | None = None
    track: int | None = None
    labelled: bool = False
    last_key: int | None = None  # leaves out the crops that were added after this one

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
            yield crops.c.label_key == name_key(self.label)
        if self.labelled:
            yield crops.c.label_key.is_not(None)
        if self.track_id is not None:
            named = tracks.alias()
            yield crops.c.track.in_(sa.select(named.c.key).filter_by(track_id=self.track_id))
        if self.track is not None:
            yield crops.c.track == self.track
        if self.last_key is not None:
            yield crops.c.key <= self.last_key
