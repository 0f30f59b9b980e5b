"""Reading and writing crops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from index.descriptors import Descriptors, Keys, unit
from index.engines.protocol import Filter
from model.runtime.model_file import Manifest
from service.domain.crops import Outcome, Record, Span
from service.domain.errors import UnknownCropError
from service.domain.times import from_microseconds, microseconds_now, to_microseconds
from service.store.audit import Entry
from service.store.database import Database
from service.store.packing import pack, unpack
from service.store.schema import arrivals, changes, crops, descriptors, images, standing_queries
from service.store.selection import Selection, in_track
from service.store.tenure import Tenure

# Building a statement takes longer than running it, so those of every request are built once.
RECORDS = crops.select().where(crops.c.key.in_(sa.bindparam("keys")))
DESCRIBED = sa.select(*crops.c["key", "camera_id"], *descriptors.c["vector", "stripes"]).join(
    descriptors, (descriptors.c.key == crops.c.key) & (descriptors.c.model == sa.bindparam("model"))
)
DESCRIPTORS = DESCRIBED.where(crops.c.key.in_(sa.bindparam("keys")))
IMAGES = sa.select(crops.c.key, *images.c["media_type", "data"]).join(
    images, images.c.key == crops.c.key
)
TAKEN = sa.select(*crops.c["id", "digest"]).where(
    crops.c.id.in_(sa.bindparam("ids")) | crops.c.digest.in_(sa.bindparam("digests"))
)
ANYONE_WANTED = sa.select(standing_queries.c.id).limit(1)

Witness = Callable[[list[str]], Entry]  # the audit trail's entry for a change to these ids


@dataclass(frozen=True)
class StoredImage:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class NewCrop:
    record: Record
    digest: bytes
    image: StoredImage


class Stored(NamedTuple):
    keys: Keys
    described: Descriptors
    cameras: Sequence[str | None]


class Store:
    """Gives out one model's descriptors, and no other's."""

    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._database, self._rows, self._manifest = database, database.rows, manifest
        self.engine = database.engine.name
        self.tenure = Tenure(database, manifest.id)

    def clashes(self, new: Sequence[NewCrop]) -> list[Outcome | None]:
        """For each crop, what keeps it out of the gallery, if anything does."""
        with self._database.engine.connect() as connection:
            taken = _Taken(connection, new)
        return [taken.clash(crop) for crop in new]

    def add(self, new: Sequence[NewCrop], described: Descriptors) -> list[Outcome]:
        """One transaction, which is on disk when this returns."""
        with self._database.transaction() as connection:
            taken = _Taken(connection, new)
            outcomes = [taken.clash(crop) or taken.take(crop) for crop in new]
            rows = np.flatnonzero([outcome.status == "created" for outcome in outcomes])
            if len(rows):
                self._insert(connection, [new[row] for row in rows.tolist()], described[rows])
                if connection.scalar(ANYONE_WANTED):
                    created = [{"crop": new[row].record.id} for row in rows.tolist()]
                    connection.execute(arrivals.insert().values(time=microseconds_now()), created)
        return outcomes

    def delete(self, selection: Selection, most: int, witness: Witness) -> int:
        chosen = sa.select(*crops.c["key", "id"]).where(*selection.conditions()).limit(most)
        with self._database.transaction() as connection:
            if rows := connection.execute(chosen).all():
                self._erase(connection, [row.key for row in rows])
                witness([row.id for row in rows]).write(connection)
        return len(rows)

    def label(
        self,
        ids: Sequence[str],
        label: str | None,
        whole_tracks: bool,
        witness: Callable[[dict[str, str | None]], Entry],
    ) -> int:
        """All of the crops, or none if one is unknown. `witness` gets their old labels, by id."""
        with self._database.transaction() as connection:
            chosen = []
            for crop_id in ids:
                if not (row := connection.execute(crops.select().filter_by(id=crop_id)).first()):
                    raise UnknownCropError(crop_id)
                tracked = whole_tracks and row.track_id is not None
                chosen.append(
                    in_track(row.camera_id, row.track_id) if tracked else crops.c.key == row.key
                )
            before: dict[str, str | None] = {}
            for condition in chosen:
                rows = connection.execute(sa.select(*crops.c["id", "label"]).where(condition))
                for row in rows.all():
                    before.setdefault(row.id, row.label)
                connection.execute(crops.update().values(label=label).where(condition))
            witness(before).write(connection)
        return len(before)

    def count_outdated(self) -> int:
        others = crops.join(descriptors, descriptors.c.key == crops.c.key)
        statement = sa.select(sa.func.count()).select_from(others)
        return self._database.row(statement.where(descriptors.c.model != self._manifest.id))[0]

    def outdated(self, after: int, most: int) -> dict[int, StoredImage]:
        """By key, the next pictures whose descriptors another model made."""
        statement = (
            IMAGES.join(descriptors, descriptors.c.key == crops.c.key)
            .where(crops.c.key > after, descriptors.c.model != self._manifest.id)
            .order_by(crops.c.key)
        )
        return {r.key: StoredImage(r.media_type, r.data) for r in self._rows(statement.limit(most))}

    def renew(self, pictures: dict[int, StoredImage], described: Descriptors) -> None:
        """Store crops again with new descriptors, under new keys: see `service.store.erasure`."""
        with self._database.transaction() as connection:
            living = {row.key: row for row in connection.execute(RECORDS, {"keys": [*pictures]})}
            if keys := [key for key in pictures if key in living]:
                self._erase(connection, keys)
                new = [NewCrop(_record(living[k]), living[k].digest, pictures[k]) for k in keys]
                self._insert(connection, new, described[np.isin([*pictures], keys)])

    def record(self, crop_id: str) -> Record:
        return _record(self._of_crop(crops.select(), crop_id))

    def image(self, crop_id: str) -> StoredImage:
        row = self._of_crop(IMAGES, crop_id)
        return StoredImage(row.media_type, row.data)

    def descriptor(self, crop_id: str) -> Stored:
        return self._descriptors([self._of_crop(DESCRIBED, crop_id, model=self._manifest.id)])

    def records(self, keys: Keys) -> dict[int, Record]:
        return {row.key: _record(row) for row in self._rows(RECORDS, keys=keys.tolist())}

    def descriptors(self, keys: Keys) -> Stored:
        """Those of `keys` that are still stored, in the same order."""
        rows = self._rows(DESCRIPTORS, keys=keys.tolist(), model=self._manifest.id)
        found = {row[0]: row for row in rows}
        return self._descriptors([found[key] for key in keys.tolist() if key in found])

    def keys_of(self, ids: Sequence[str]) -> Keys:
        """Of those that are still stored."""
        rows = self._rows(sa.select(crops.c.key).where(crops.c.id.in_(ids)).order_by(crops.c.key))
        return np.array([row.key for row in rows], np.int64)

    def span(self, record: Record, where: Filter) -> Span:
        """The part of the record's track that passes the filter."""
        if record.track_id is not None:
            times = sa.select(sa.func.count(), sa.func.min(crops.c.time), sa.func.max(crops.c.time))
            track = in_track(record.camera_id, record.track_id)
            count, first, last = self._database.row(
                times.where(track, *Selection(where).conditions())
            )
            if count:
                return Span(
                    crops=count, first=from_microseconds(first), last=from_microseconds(last)
                )
        return Span(crops=1, first=record.timestamp, last=record.timestamp)

    def page(
        self, selection: Selection, cursor: int, limit: int, newest_first: bool
    ) -> tuple[list[Record], int | None]:
        """Records in the order they came, or its reverse, and the next page's cursor, if any."""
        statement = crops.select().where(*selection.conditions()).limit(limit + 1)
        if cursor:
            statement = statement.where(
                crops.c.key < cursor if newest_first else crops.c.key > cursor
            )
        rows = self._rows(statement.order_by(crops.c.key.desc() if newest_first else crops.c.key))
        following = rows[limit - 1].key if len(rows) > limit else None
        return [_record(row) for row in rows[:limit]], following

    def count(self, selection: Selection) -> int:
        statement = sa.select(sa.func.count()).select_from(crops).where(*selection.conditions())
        return self._database.row(statement)[0]

    def counts_by_camera(self) -> dict[str | None, int]:
        statement = sa.select(crops.c.camera_id, sa.func.count().label("crops")).group_by(
            crops.c.camera_id
        )
        return {row.camera_id: row.crops for row in self._rows(statement)}

    def labels(self) -> list[str]:
        statement = sa.select(crops.c.label).where(crops.c.label.is_not(None)).distinct()
        return [row.label for row in self._rows(statement)]

    def has_camera(self, camera: str) -> bool:
        return bool(self._rows(sa.select(crops.c.key).where(crops.c.camera_id == camera).limit(1)))

    def _erase(self, connection: sa.Connection, keys: list[int]) -> None:
        connection.execute(crops.delete().where(crops.c.key.in_(keys)))
        connection.execute(changes.insert(), [{"key": key} for key in keys])
        self._database.drop_blobs(connection, keys)

    def _insert(
        self, connection: sa.Connection, new: list[NewCrop], described: Descriptors
    ) -> None:
        self.tenure.check(connection)
        fields = {"id", "camera_id", "track_id", "label", "metadata"}
        keys = connection.scalars(
            crops.insert().returning(crops.c.key, sort_by_parameter_order=True),
            [
                crop.record.model_dump(include=fields)
                | {"digest": crop.digest, "time": to_microseconds(crop.record.timestamp)}
                for crop in new
            ],
        ).all()
        model = self._manifest.id
        packed = zip(keys, pack(described.vectors), pack(described.stripes), strict=True)
        connection.execute(
            descriptors.insert(),
            [{"key": key, "model": model, "vector": v, "stripes": s} for key, v, s in packed],
        )
        pictured = zip(keys, new, strict=True)
        connection.execute(images.insert(), [{"key": k} | vars(crop.image) for k, crop in pictured])
        connection.execute(changes.insert(), [{"key": key} for key in keys])

    def _descriptors(self, rows: Sequence[Sequence[Any]]) -> Stored:
        keys, cameras, vectors, stripes = zip(*rows, strict=True) if rows else [()] * 4
        described = Descriptors(
            unpack(vectors, self._manifest.vector_size),
            # DMLI's square root would magnify what fp16 does to a stripe's length.
            unit(unpack(stripes, *self._manifest.stripe_shape)),
        )
        return Stored(np.array(keys, np.int64), described, cameras)

    def _of_crop(self, statement: sa.Select[Any], crop_id: str, **parameters: Any) -> sa.Row[Any]:
        if not (rows := self._rows(statement.where(crops.c.id == crop_id), **parameters)):
            raise UnknownCropError(crop_id)
        return rows[0]


class _Taken:
    """The ids and pictures, among those of some new crops, that are in use."""

    def __init__(self, connection: sa.Connection, new: Sequence[NewCrop]) -> None:
        ids, digests = [crop.record.id for crop in new], [crop.digest for crop in new]
        rows = connection.execute(TAKEN, {"ids": ids, "digests": digests}).all()
        self._digests = {row.id: row.digest for row in rows}
        self._ids = {row.digest: row.id for row in rows}

    def clash(self, crop: NewCrop) -> Outcome | None:
        crop_id = crop.record.id
        if self._digests.get(crop_id, crop.digest) != crop.digest:
            error = f"id: {crop_id!r} already belongs to another picture"
            return Outcome(id=crop_id, status="rejected", error=error)
        if crop.digest in self._ids:
            return Outcome(id=self._ids[crop.digest], status="duplicate")
        return None

    def take(self, crop: NewCrop) -> Outcome:
        self._digests[crop.record.id], self._ids[crop.digest] = crop.digest, crop.record.id
        return Outcome(id=crop.record.id, status="created")


def _record(row: sa.Row[Any]) -> Record:
    return Record(timestamp=from_microseconds(row.time), **row._asdict())
