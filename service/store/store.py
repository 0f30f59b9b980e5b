"""Every read and write of the gallery's tables."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from index.descriptors import Descriptors, Floats, Keys, unit
from index.protocol import Entries, Filter
from model.runtime.model_file import Manifest
from service.errors import ServiceError, UnknownCropError
from service.records import Outcome, Record, from_microseconds, to_microseconds
from service.store.database import open_database
from service.store.schema import changes, crops, descriptors, images

HALF = np.dtype("<f2")
CHUNK = 512  # rows read at once when the index follows the store; more outgrow the cache

# Building a statement takes longer than running it, so those of every request are built once.
RECORDS = crops.select().where(crops.c.key.in_(sa.bindparam("keys")))
DESCRIPTORS = sa.select(*descriptors.c["key", "vector", "stripes"]).where(
    descriptors.c.key.in_(sa.bindparam("keys"))
)
TAKEN = sa.select(*crops.c["id", "digest"]).where(
    crops.c.id.in_(sa.bindparam("ids")) | crops.c.digest.in_(sa.bindparam("digests"))
)
CHANGES = (
    sa.select(changes, crops.c.camera_id, crops.c.time, descriptors.c.vector)
    .outerjoin(crops, crops.c.key == changes.c.key)
    .outerjoin(descriptors, descriptors.c.key == changes.c.key)
    .where(changes.c.position > sa.bindparam("position"))
    .order_by(changes.c.position)
)


@dataclass(frozen=True)
class StoredImage:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class NewCrop:
    record: Record
    digest: bytes
    image: StoredImage


@dataclass(frozen=True)
class Changes:
    position: int  # in the change log, after these
    added: Entries
    removed: Keys


class Store:
    """Holds descriptors of one model only."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._engine = open_database(path)
        self._manifest = manifest
        self._writing = threading.Lock()  # SQLite has one writer; a lock queues the rest fairly
        made_by = self._rows(sa.select(descriptors.c.model).limit(1))
        if made_by and made_by[0].model != manifest.id:
            self.close()
            raise ServiceError(
                f"the gallery in {path.parent} was made by another model ({made_by[0].model}), "
                f"whose descriptors can't be compared with those of {manifest.title}. "
                "Start with that model (no --model, if it was the bundled one), "
                "or use a new --data-dir."
            )

    def close(self) -> None:
        self._engine.dispose()

    def clashes(self, new: Sequence[NewCrop]) -> list[Outcome | None]:
        """For each crop, what keeps it out of the gallery, if anything does."""
        with self._engine.connect() as connection:
            taken = _Taken(connection, new)
        return [taken.clash(crop) for crop in new]

    def add(self, new: Sequence[NewCrop], described: Descriptors) -> list[Outcome]:
        """One transaction, which is on disk when this returns."""
        with self._writing, self._engine.begin() as connection:
            taken = _Taken(connection, new)
            outcomes = [taken.clash(crop) or taken.take(crop) for crop in new]
            rows = np.flatnonzero([outcome.status == "created" for outcome in outcomes])
            if len(rows):
                self._insert(connection, [new[row] for row in rows.tolist()], described[rows])
        return outcomes

    def delete(self, crop_id: str) -> None:
        with self._writing, self._engine.begin() as connection:
            key = connection.scalar(
                crops.delete().where(crops.c.id == crop_id).returning(crops.c.key)
            )
            if key is None:
                raise UnknownCropError(crop_id)
            connection.execute(changes.insert(), {"key": key})

    def record(self, crop_id: str) -> Record:
        return _record(self._of_crop(crops, crop_id))

    def image(self, crop_id: str) -> StoredImage:
        row = self._of_crop(images, crop_id)
        return StoredImage(row.media_type, row.data)

    def descriptor(self, crop_id: str) -> Descriptors:
        return self._descriptors([self._of_crop(descriptors, crop_id)])

    def records(self, keys: Keys) -> dict[int, Record]:
        return {row.key: _record(row) for row in self._rows(RECORDS, keys=keys.tolist())}

    def descriptors(self, keys: Keys) -> tuple[Keys, Descriptors]:
        """Those of `keys` that are still stored, in the same order."""
        found = {row[0]: row for row in self._rows(DESCRIPTORS, keys=keys.tolist())}
        kept = [key for key in keys.tolist() if key in found]
        return np.array(kept, np.int64), self._descriptors([found[key] for key in kept])

    def page(self, where: Filter, after: int, limit: int) -> tuple[list[Record], int | None]:
        """Records in the order they came, and the `after` of the next page, if there is one."""
        statement = crops.select().where(crops.c.key > after, *_conditions(where))
        rows = self._rows(statement.order_by(crops.c.key).limit(limit + 1))
        following = rows[limit - 1].key if len(rows) > limit else None
        return [_record(row) for row in rows[:limit]], following

    def counts_by_camera(self) -> dict[str | None, int]:
        statement = sa.select(crops.c.camera_id, sa.func.count().label("crops")).group_by(
            crops.c.camera_id
        )
        return {row.camera_id: row.crops for row in self._rows(statement)}

    def has_camera(self, camera: str) -> bool:
        return bool(self._rows(sa.select(crops.c.key).where(crops.c.camera_id == camera).limit(1)))

    def changes_after(self, position: int) -> Iterator[Changes]:
        """The change log from `position` on, as one snapshot sees it.

        A crop that was both added and deleted within that stretch shows as removed only.
        """
        with self._engine.connect() as connection:
            for rows in connection.execute(CHANGES, {"position": position}).partitions(CHUNK):
                _, keys, cameras, times, vectors = zip(*rows, strict=True)
                kept = [vector is not None for vector in vectors]
                added = Entries(
                    np.array(keys)[kept],
                    _unpack(list(compress(vectors, kept)), self._manifest.vector_size),
                    list(compress(cameras, kept)),
                    np.array(list(compress(times, kept)), np.int64),
                )
                yield Changes(rows[-1].position, added, np.array(keys)[np.logical_not(kept)])

    def _insert(
        self, connection: sa.Connection, new: list[NewCrop], described: Descriptors
    ) -> None:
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
        packed = zip(keys, _pack(described.vectors), _pack(described.stripes), strict=True)
        connection.execute(
            descriptors.insert(),
            [{"key": key, "model": model, "vector": v, "stripes": s} for key, v, s in packed],
        )
        pictured = zip(keys, new, strict=True)
        connection.execute(images.insert(), [{"key": k} | vars(crop.image) for k, crop in pictured])
        connection.execute(changes.insert(), [{"key": key} for key in keys])

    def _descriptors(self, rows: Sequence[Sequence[Any]]) -> Descriptors:
        """Each row ends with its vector and stripes."""
        return Descriptors(
            _unpack([row[-2] for row in rows], self._manifest.vector_size),
            # DMLI's square root would magnify what fp16 does to a stripe's length.
            unit(_unpack([row[-1] for row in rows], *self._manifest.stripe_shape)),
        )

    def _of_crop(self, table: sa.Table, crop_id: str) -> sa.Row[Any]:
        key = sa.select(crops.c.key).where(crops.c.id == crop_id).correlate(None).scalar_subquery()
        rows = self._rows(table.select().where(table.c.key == key))
        if not rows:
            raise UnknownCropError(crop_id)
        return rows[0]

    def _rows(self, statement: sa.Executable, **parameters: Any) -> Sequence[sa.Row[Any]]:
        with self._engine.connect() as connection:
            return connection.execute(statement, parameters).all()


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


def _conditions(where: Filter) -> Iterator[sa.ColumnElement[bool]]:
    if where.cameras:
        yield crops.c.camera_id.in_(where.cameras)
    if where.excluded_cameras:
        yield crops.c.camera_id.is_(None) | crops.c.camera_id.not_in(where.excluded_cameras)
    if where.since is not None:
        yield crops.c.time >= where.since
    if where.until is not None:
        yield crops.c.time <= where.until


def _record(row: sa.Row[Any]) -> Record:
    return Record(timestamp=from_microseconds(row.time), **row._asdict())


def _pack(arrays: Floats) -> list[bytes]:
    return [array.tobytes() for array in arrays.astype(HALF)]


def _unpack(blobs: list[bytes], *shape: int) -> Floats:
    return np.frombuffer(b"".join(blobs), HALF).astype(np.float32).reshape(len(blobs), *shape)
