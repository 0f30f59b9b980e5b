"""Finding the track of each crop, by the rule of `service.domain.tracks`, within a transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from model.names import name_key
from service.domain.tracks import LONGEST_GAP, passages
from service.store.change_log import log_changes
from service.store.database import Row, in_chunks
from service.store.schema import crops, tracks

NEARBY = tracks.select().where(
    tracks.c.track_id.in_(sa.bindparam("ids")),
    tracks.c.camera_id.is_not_distinct_from(sa.bindparam("camera", type_=sa.Text)),
    tracks.c.last >= sa.bindparam("since"),
    tracks.c.first <= sa.bindparam("until"),
)
NEW, CHANGE = tracks.insert(), tracks.update().where(tracks.c.key == sa.bindparam("old"))


class Placed(NamedTuple):
    """A crop that needs a track."""

    spare_key: int  # for the track, if the crop begins one
    camera_id: str | None
    track_id: str | None
    time: int


class Track(NamedTuple):
    key: int
    first: int
    last: int
    label: str | None = None
    place: int | None = None  # set where this stands for one of the crops that need a track


def find_tracks(connection: sa.Connection, new: Sequence[Placed]) -> list[Track]:
    """Each crop's track. Tracks are begun, lengthened and joined as the crops require."""
    groups: dict[tuple[str | None, str | None], list[Track]] = defaultdict(list)
    for place, crop in enumerate(new):
        alone = Track(crop.spare_key, crop.time, crop.time, place=place)
        groups[crop.camera_id, crop.track_id].append(alone)
    for row in _nearby(connection, new):
        groups[row.camera_id, row.track_id].append(Track(row.key, row.first, row.last, row.label))

    found, begun, changed = dict[int, Track](), [], []
    for (camera_id, track_id), parts in groups.items():
        for passage in passages(parts) if track_id else ([part] for part in parts):
            stored = sorted(part for part in passage if part.place is None)
            if len(stored) == len(passage):
                continue
            key = (stored or sorted(passage))[0].key
            label = next((part.label for part in stored if part.label), None)
            track = Track(key, passage[0].first, max(part.last for part in passage), label)
            found |= {part.place: track for part in passage if part.place is not None}
            values = {"first": track.first, "last": track.last, "label": label}
            if not stored:
                begun.append(values | {"key": key, "camera_id": camera_id, "track_id": track_id})
            elif track != stored[0]:
                changed.append(values | {"old": key})
            _absorb(connection, key, [part.key for part in stored[1:]])
    for statement, rows in ((NEW, begun), (CHANGE, changed)):
        if rows:
            connection.execute(statement, rows)
    return [found[place] for place in range(len(new))]


def refresh_tracks(connection: sa.Connection, keys: Collection[int]) -> None:
    """After crops have left these tracks or lost their labels. A track that is left empty goes."""
    own = crops.c.track == tracks.c.key
    first, last = (sa.select(end(crops.c.time)).where(own) for end in (sa.func.min, sa.func.max))
    for chunk in in_chunks(keys):
        chosen = tracks.c.key.in_(chunk)
        connection.execute(tracks.delete().where(chosen, ~sa.exists().where(own)))
        ends = {"first": first.scalar_subquery(), "last": last.scalar_subquery()}
        connection.execute(tracks.update().where(chosen).values(ends))
        labels = sa.select(*tracks.c["key", "label"], crops.c.label_key).join(crops, own)
        rows = connection.execute(labels.where(chosen, tracks.c.label.is_not(None)).distinct())
        if stale := {row.key for row in rows if row.label_key != name_key(row.label)}:
            connection.execute(tracks.update().where(tracks.c.key.in_(stale)).values(label=None))


def _nearby(connection: sa.Connection, new: Sequence[Placed]) -> list[Row]:
    by_camera: dict[str | None, list[Placed]] = defaultdict(list)
    for crop in new:
        if crop.track_id:
            by_camera[crop.camera_id].append(crop)
    rows: list[Row] = []
    for camera, own in by_camera.items():
        times = [crop.time for crop in own]
        period = {"since": min(times) - LONGEST_GAP, "until": max(times) + LONGEST_GAP}
        for ids in in_chunks({crop.track_id for crop in own}):
            rows += connection.execute(NEARBY, {"ids": ids, "camera": camera, **period}).all()
    return rows


def _absorb(connection: sa.Connection, key: int, others: list[int]) -> None:
    if others:
        moved = crops.update().where(crops.c.track.in_(others)).values(track=key)
        log_changes(connection, connection.scalars(moved.returning(crops.c.key)).all())
        connection.execute(tracks.delete().where(tracks.c.key.in_(others)))
