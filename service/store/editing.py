"""Changing stored crops' labels, tracks, metadata and times. Each change is audited with it."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from model.names import name_key
from service.domain.access import Caller
from service.domain.audit import Entry
from service.domain.crops import NewCrop, Outcome
from service.domain.errors import LabelInUseError, RefusalError, UnknownCropError
from service.domain.times import from_microseconds
from service.store.audit import extent_of, write_entry
from service.store.change_log import log_changes
from service.store.crops import RECORD
from service.store.database import Database, Row, in_chunks
from service.store.gallery import take_keys
from service.store.schema import crops, different_people, tracks
from service.store.selection import Selection
from service.store.tracks import Placed, find_tracks, refresh_tracks

CHANGE = crops.update().where(crops.c.key == sa.bindparam("old"))
CHANGE_TRACK = tracks.update().where(tracks.c.key == sa.bindparam("old"))
BRIEF = sa.select(*crops.c["key", "id", "track", "label", "camera_id", "time"])
NAMED_LABELS = 5  # in a refusal

Rows = Sequence[Row]


class Editor:
    def __init__(self, database: Database) -> None:
        self._database = database

    def label(
        self, labels: Mapping[str, str | None], whole_tracks: bool, by: Caller, replace: bool = True
    ) -> int:
        """Give each crop, by its id, a label or none: all of them, or none if one is unknown."""
        with self._database.transaction() as connection:
            rows = _selected(connection, BRIEF, crops.c.id, labels)
            for unknown in labels.keys() - {row.id for row in rows}:
                raise UnknownCropError(unknown)
            if whole_tracks:
                of_track: dict[int, str | None] = {}
                for row in rows:
                    label = labels[row.id]
                    if _key(of_track.setdefault(row.track, label)) != _key(label):
                        raise RefusalError(f"label: the track of {row.id!r} is given two labels")
                rows = _selected(connection, BRIEF, crops.c.track, of_track)
                labels = {row.id: of_track[row.track] for row in rows}
                connection.execute(
                    CHANGE_TRACK, [{"old": k, "label": v} for k, v in of_track.items()]
                )
            lost = [r.label for r in rows if r.label and _key(r.label) != _key(labels[r.id])]
            if lost and not replace:
                raise LabelInUseError(_would_replace(lost))
            connection.execute(CHANGE, [{"old": r.key} | _labelled(labels[r.id]) for r in rows])
            refresh_tracks(connection, {row.track for row in rows})

            given = set(labels.values())
            details: dict[str, Any] = (
                {"label": given.pop()} if len(given) == 1 else {"labels": labels}
            )
            if replaced := {r.id: r.label for r in rows if r.label not in (None, labels[r.id])}:
                details["replaced"] = replaced
            entry = Entry.of(by, "label", **details, **extent_of(rows), ids=sorted(labels))
            write_entry(connection, entry)
        return len(rows)

    def tell_apart(self, keys: list[int], ids: list[str], by: Caller) -> None:
        pair = {"crop": min(keys), "other": max(keys)}
        with self._database.transaction() as connection:
            connection.execute(different_people.delete().filter_by(**pair))
            connection.execute(different_people.insert(), pair)
            write_entry(connection, Entry.of(by, "tell_apart", ids=ids))

    def update(self, resent: Sequence[tuple[NewCrop, Outcome]], by: Caller) -> set[str]:
        """Apply the fields in which duplicates differ. Returns the ids of those still stored."""
        wanted = {outcome.id: (crop, outcome.differs) for crop, outcome in resent}
        with self._database.transaction() as connection:
            rows = _selected(connection, RECORD, crops.c.id, wanted)
            for row in rows:
                crop, differs = wanted[row.id]
                change = _labelled(crop.label) if "label" in differs else {}
                change |= {"metadata": crop.metadata} if "metadata" in differs else {}
                if change:
                    connection.execute(CHANGE, {"old": row.key} | change)
            moved = [row for row in rows if "track_id" in wanted[row.id][1]]
            _move(connection, moved, [(wanted[r.id][0].track_id, r.time) for r in moved])
            refresh_tracks(connection, {row.track for row in rows})
            replaced = {r.id: r.label for r in rows if "label" in wanted[r.id][1] and r.label}
            fields = {row.id: wanted[row.id][1] for row in rows}
            details = extent_of(rows) | {
                "ids": sorted(fields),
                "fields": fields,
                "replaced": replaced,
            }
            write_entry(connection, Entry.of(by, "update", **details))
        return set(fields)

    def shift(self, selection: Selection, by_time: int, allowed: range, entry: Entry) -> int:
        """Add to the selected crops' times, in one transaction, if all stay `allowed`."""
        columns = RECORD.with_only_columns(*BRIEF.selected_columns, tracks.c.track_id)
        with self._database.transaction() as connection:
            if not (rows := connection.execute(columns.where(*selection.conditions())).all()):
                return 0
            for time in (end(row.time for row in rows) + by_time for end in (min, max)):
                if time not in allowed:
                    why = "over a day ahead" if time >= allowed.stop else "already past retention"
                    when = from_microseconds(time).isoformat(timespec="seconds")
                    raise RefusalError(f"by: it would date a crop {when}, which is {why}")
            _move(connection, rows, [(row.track_id, row.time + by_time) for row in rows])
            entry.details |= extent_of(rows)
            write_entry(connection, entry)
        return len(rows)


def _move(connection: sa.Connection, rows: Rows, places: list[tuple[str | None, int]]) -> None:
    """Give each crop another `track_id` and time, and so perhaps another track."""
    if not rows:
        return
    connection.execute(CHANGE, [{"old": row.key, "track": 0} for row in rows])
    refresh_tracks(connection, {row.track for row in rows})
    spare = take_keys(connection, len(rows))
    placed = [Placed(k, r.camera_id, *p) for k, r, p in zip(spare, rows, places, strict=True)]
    found = zip(rows, placed, find_tracks(connection, placed), strict=True)
    connection.execute(
        CHANGE, [{"old": r.key, "time": p.time, "track": t.key} for r, p, t in found]
    )
    log_changes(connection, [row.key for row in rows])


def _selected(
    connection: sa.Connection, statement: sa.Select[Any], column: sa.Column[Any], values: Any
) -> Rows:
    parts = (connection.execute(statement.where(column.in_(chunk))) for chunk in in_chunks(values))
    return [row for part in parts for row in part]


def _would_replace(lost: list[str]) -> str:
    names = sorted(set(lost))
    named = ", ".join(map(repr, names[:NAMED_LABELS])) + ", …" * (len(names) > NAMED_LABELS)
    return f"replace: {len(lost):,} crop{'s' * (len(lost) != 1)} would lose the label {named}"


def _key(label: str | None) -> str | None:
    return label and name_key(label)


def _labelled(label: str | None) -> dict[str, Any]:
    return {"label": label, "label_key": _key(label)}
