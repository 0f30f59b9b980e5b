"""Opening cases, marking their sightings, and searching with what they hold."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from index.engines.protocol import Filter
from service.domain import limits
from service.domain.access import Caller
from service.domain.audit import Entry
from service.domain.cases import Case, Marked, WholeCase
from service.domain.errors import AbsentError, RefusalError
from service.domain.playback import playback_url
from service.domain.times import MICROSECOND, from_microseconds, microseconds_now
from service.search.query import Person, Query
from service.search.served import ServedModels
from service.search.typos import check_cameras
from service.store.cameras import Cameras
from service.store.cases import CaseStore
from service.store.crops import Crops
from service.store.database import Database, Row
from service.store.wanted import Picture, pictures_of

USUAL_HOLD = timedelta(days=90)


class Cases:
    def __init__(self, database: Database, models: ServedModels) -> None:
        self._database, self._models, self._store = database, models, CaseStore(database)
        self._crops, self._cameras = Crops(database), Cameras(database)

    def open(
        self, name: str, notes: str | None, person: Person, hold: timedelta | None, entry: Entry
    ) -> WholeCase:
        """The person's stored crops are its first confirmed sightings."""
        check_cameras(Filter(), self._cameras, person.camera_id)
        # A whole frame would spoil every search of the case.
        kept = self._models.current.describer.to_keep(person.pictures, refuse_frames=True)
        case_id, now = uuid.uuid4().hex, microseconds_now()
        row = {"id": case_id, "name": name, "notes": notes, "who": entry.who, "created": now}
        row |= {
            "seen_at": person.time,
            "holds_until": _hold(now, USUAL_HOLD if hold is None else hold),
        }
        entry.details["case"] = case_id
        pictures = [Picture(data, person.camera_id) for data in kept]
        self._store.open(row, pictures, person.gallery_ids, entry)
        return self.whole(case_id)

    def change(
        self,
        case_id: str,
        texts: dict[str, Any],
        closed: bool | None,
        hold: timedelta | None,
        entry: Entry,
    ) -> WholeCase:
        case, values = self._store.case(case_id), dict(texts)
        if closed is not None:
            values["closed"] = (case.closed or microseconds_now()) if closed else None
        if hold is not None:
            values["holds_until"] = _hold(case.created, hold)
        if values:
            self._store.change(case_id, values, entry)
        return self.whole(case_id)

    def mark(self, case_id: str, crop_ids: Sequence[str], mark: str, by: Caller) -> WholeCase:
        right = {"right": True, "wrong": False}.get(mark)
        self._store.mark(case_id, crop_ids, right, Entry.of(by, "mark", case=case_id, mark=mark))
        return self.whole(case_id)

    def delete(self, case_id: str, by: Caller) -> None:
        self._store.delete(case_id, Entry.of(by, "delete_case", case=case_id))

    def newest(self, limit: int) -> list[Case]:
        return [_case(row) for row in self._store.newest(limit)]

    def whole(self, case_id: str) -> WholeCase:
        case, rows = _case(self._store.case(case_id)), self._store.marks(case_id)
        records = self._crops.records([row.crop for row in rows])
        spans = self._crops.spans({record.track for record in records.values()}, Filter())
        playbacks = self._cameras.playbacks()
        sightings = [
            Marked(
                mark="right" if row.is_right else "wrong",
                who=row.who,
                time=from_microseconds(row.time),
                record=(record := records.get(row.crop)),
                span=spans.get(record.track) if record else None,
                playback_url=playback_url(playbacks, record) if record else None,
                deleted=_moment(row.deleted),
                deleted_by=row.deleted_by,
            )
            for row in rows
        ]
        sightings.sort(key=lambda each: (not each.record, each.record.time if each.record else 0))
        return WholeCase(sightings=sightings, **vars(case))

    def pictures(self, case_id: str) -> list[Picture]:
        """Those that it was opened with."""
        return pictures_of(self._database, self._store.case(case_id).id)

    def picture(self, case_id: str) -> Picture:
        for picture in self.pictures(case_id):
            return picture
        for row in self._store.marks(case_id):
            if row.is_right and row.id:
                return Picture(self._crops.image(row.id).data, None)
        raise AbsentError("the case has no picture")

    def inform(self, query: Query, case_id: str) -> Query:
        """Its pictures and confirmed crops join the query, and what it rules out is left out."""
        case, person = self._store.case(case_id), query.person
        rows = [row for row in self._store.marks(case_id) if row.id]
        right = [row.id for row in rows if row.is_right]
        if len(right) > limits.QUERY_IMAGES:
            right = right[:: -(-len(right) // limits.QUERY_IMAGES)]
        if not person.pictures and (own := self.pictures(case_id)):
            shown = [(picture.data, None) for picture in own]
            person = replace(person, pictures=shown, camera_id=own[0].camera_id, time=case.seen_at)
        person = replace(person, gallery_ids=[*dict.fromkeys([*person.gallery_ids, *right])])
        return replace(query, person=person, marks={row.track: row.is_right for row in rows})


def _hold(created: int, hold: timedelta) -> int:
    if hold > timedelta(days=limits.HOLD_DAYS):
        raise RefusalError(f"hold: a case holds crops for {limits.HOLD_DAYS} days at most")
    return created + hold // MICROSECOND


def _moment(time: int | None) -> datetime | None:
    return None if time is None else from_microseconds(time)


def _case(row: Row) -> Case:
    times = {name: _moment(getattr(row, name)) for name in ("created", "closed", "holds_until")}
    image_url = f"/cases/{row.id}/image" if row.pictured or row.right else None
    return Case(**row._asdict() | times, image_url=image_url)
