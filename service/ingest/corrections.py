"""Correcting what was added: labelling, shifting times and deleting."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from service.alerts.standing_queries import StandingQueries
from service.domain import limits
from service.domain.access import Caller
from service.domain.alerts import Named
from service.domain.audit import Entry
from service.domain.errors import RefusalError
from service.domain.times import MICROSECOND, from_microseconds, microseconds_now
from service.operations import metrics
from service.operations.retention import AT_ONCE, Retention
from service.search.served import ServedModels
from service.search.typos import check_cameras
from service.store.cameras import Cameras
from service.store.crops import Crops
from service.store.database import Database
from service.store.deleting import delete_crops
from service.store.editing import Editor
from service.store.selection import Selection

NAMED_TRACKS = 5  # in a refusal


class Deletion(NamedTuple):
    crops: int
    still_wanted: list[Named]  # standing queries that hold pictures of these people
    ended: list[Named]  # those whose only pictures were among the crops


class Corrections:
    def __init__(
        self,
        database: Database,
        models: ServedModels,
        retention: Retention,
        standing: StandingQueries,
    ) -> None:
        self._database, self._models, self._retention = database, models, retention
        self._crops, self._cameras, self._standing = Crops(database), Cameras(database), standing
        self._editor = Editor(database)

    def label(
        self, labels: Mapping[str, str | None], whole_tracks: bool, by: Caller, replace: bool = True
    ) -> int:
        return self._editor.label(labels, whole_tracks, by, replace)

    def shift_times(
        self, selection: Selection, by_time: timedelta, dry_run: bool, entry: Entry
    ) -> int:
        check_cameras(selection.where, self._cameras)
        if dry_run:
            return self._crops.count(selection)
        allowed = range(self._retention.oldest(), microseconds_now() + limits.AHEAD // MICROSECOND)
        count = self._editor.shift(selection, by_time // MICROSECOND, allowed, entry)
        self._models.written()
        return count

    def delete(
        self, selection: Selection, dry_run: bool, by: Caller, asked: dict[str, Any]
    ) -> Deletion:
        self._check(selection)
        wanted = self._standing.showing(selection)
        if dry_run:
            return Deletion(self._crops.count(selection), wanted, [])
        total, ended = 0, list[Named]()
        while True:
            deleted = delete_crops(
                self._database, selection, AT_ONCE, Entry.of(by, "delete", **asked)
            )
            total, ended = total + deleted.crops, ended + deleted.ended
            metrics.CROPS.labels("deleted").inc(deleted.crops)
            self._models.written()
            if deleted.crops < AT_ONCE:
                return Deletion(total, [query for query in wanted if query not in ended], ended)

    def _check(self, selection: Selection) -> None:
        """Refuse a selection that may take more than was meant."""
        where = selection.where
        check_cameras(where, self._cameras)
        for name in where.excluded_cameras - self._cameras.counts().keys():
            raise RefusalError(f"exclude_camera: no camera is called {name!r}")
        if selection.track_id is not None:
            tracks = self._crops.tracks_of(selection, NAMED_TRACKS + 1)
            bounded = where.cameras and where.since is not None and where.until is not None
            if len(tracks) > 1 and not bounded:
                named = ", ".join(
                    f"track={t.key} ({t.camera_id}, {from_microseconds(t.first):%F %H:%M} UTC)"
                    for t in tracks[:NAMED_TRACKS]
                )
                raise RefusalError(
                    f"track_id: trackers reuse their ids, and {selection.track_id!r} names several "
                    f"tracks: {named}{', …' * (len(tracks) > NAMED_TRACKS)}. "
                    "Give one of those, or give camera, since and until."
                )
