"""Storing new crops, and knowing those that are sent again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import sqlalchemy as sa

from index.descriptors import Descriptors
from model.names import name_key
from service.domain.crops import NewCrop, Outcome, Updatable
from service.domain.times import microseconds_now
from service.store.cameras import count_crops
from service.store.change_log import log_additions
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.gallery import take_keys
from service.store.schema import arrivals, crops, images, standing_queries, tracks
from service.store.tracks import Placed, find_tracks


class Known(NamedTuple):
    """A crop that a new one may repeat."""

    id: str
    digest: bytes
    camera_id: str | None
    time: int
    sent_time: int | None
    label: str | None
    metadata: dict[str, Any] | None
    track_id: str | None

    def is_repeated_by(self, crop: NewCrop) -> bool:
        """The same picture on another camera, or at another stated time, is a new sighting.

        One that is sent with no camera or no time differs in neither.
        """
        timed = crop.time_stated and self.sent_time is not None
        same_time = not timed or crop.time in (self.time, self.sent_time)
        return self.digest == crop.digest and crop.camera_id in (None, self.camera_id) and same_time


KNOWN = (
    sa.select(*crops.c[Known._fields[:-1]], tracks.c.track_id)
    .join(tracks, tracks.c.key == crops.c.track)
    .where(crops.c.id.in_(sa.bindparam("ids")) | crops.c.digest.in_(sa.bindparam("digests")))
)
AS_SENT = ("id", "digest", "camera_id", "time", "sent_time", "box")
ANYONE_WANTED = sa.select(standing_queries.c.id).limit(1)
NEW_CROPS, NEW_IMAGES, NEW_ARRIVALS = crops.insert(), images.insert(), arrivals.insert()


def clashes(database: Database, new: Sequence[NewCrop]) -> list[Outcome | None]:
    """For each crop, what keeps it out of the gallery, if anything does."""
    with database.engine.connect() as connection:
        taken = _Taken(connection, new)
    return [taken.clash(crop) for crop in new]


def add_crops(
    database: Database, store: DescriptorStore, new: Sequence[NewCrop], described: Descriptors
) -> list[Outcome]:
    """One transaction, which is on disk when this returns."""
    with database.transaction() as connection:
        taken = _Taken(connection, new)
        outcomes = [taken.clash(crop) or taken.take(crop) for crop in new]
        if len(rows := np.flatnonzero([outcome.status == "created" for outcome in outcomes])):
            keys = take_keys(connection, len(rows), store.model)
            _insert(connection, dict(zip(keys, (new[row] for row in rows.tolist()), strict=True)))
            store.insert(connection, keys, described[rows])
    return outcomes


def _insert(connection: sa.Connection, new: dict[int, NewCrop]) -> None:
    placed = [Placed(key, crop.camera_id, crop.track_id, crop.time) for key, crop in new.items()]
    rows = []
    for (key, crop), track in zip(new.items(), find_tracks(connection, placed), strict=True):
        label = crop.label or track.label
        rows.append(
            {name: getattr(crop, name) for name in AS_SENT}
            | {"key": key, "track": track.key, "metadata": crop.metadata or {}}
            | {"label": label, "label_key": label and name_key(label)}
        )
    connection.execute(NEW_CROPS, rows)
    connection.execute(NEW_IMAGES, [{"key": key} | vars(crop.image) for key, crop in new.items()])
    count_crops(connection, (crop.camera_id for crop in new.values()), +1)
    log_additions(connection, new)
    if connection.scalar(ANYONE_WANTED):
        now = microseconds_now()
        connection.execute(NEW_ARRIVALS, [{"crop": key, "time": now} for key in new])


class _Taken:
    """The ids and pictures, among those of some new crops, that are in use."""

    def __init__(self, connection: sa.Connection, new: Sequence[NewCrop]) -> None:
        self._by_id: dict[str, Known] = {}
        self._by_digest: dict[bytes, list[Known]] = defaultdict(list)
        ids, digests = [crop.id for crop in new], [crop.digest for crop in new]
        for row in connection.execute(KNOWN, {"ids": ids, "digests": digests}):
            self._note(Known._make(row))

    def clash(self, crop: NewCrop) -> Outcome | None:
        named = self._by_id.get(crop.id)
        if named and not named.is_repeated_by(crop):
            other = "picture" if named.digest != crop.digest else "camera or time of this picture"
            error = f"id: {crop.id!r} already belongs to another {other}"
            return Outcome(id=crop.id, status="rejected", error=error)
        repeated = (known for known in self._by_digest[crop.digest] if known.is_repeated_by(crop))
        if not (same := named or next(repeated, None)):
            return None
        differs = [
            f for f in get_args(Updatable) if getattr(crop, f) not in (None, getattr(same, f))
        ]
        return Outcome(id=same.id, status="duplicate", differs=differs)

    def take(self, crop: NewCrop) -> Outcome:
        self._note(Known(*(getattr(crop, name) for name in Known._fields)))
        return Outcome(id=crop.id, status="created")

    def _note(self, known: Known) -> None:
        self._by_id[known.id] = known
        self._by_digest[known.digest].append(known)
