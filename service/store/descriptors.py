"""One model's descriptors of the stored crops."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from index.descriptors import Descriptors, Keys, as_keys, unit
from index.scoring.search import Candidates
from model.runtime.model_file import Manifest
from service.store.change_log import DESCRIBED, log_additions
from service.store.database import Database, Row, in_chunks
from service.store.packing import pack, unpack
from service.store.schema import crops, descriptors, gallery, images

# Building a statement takes longer than running it, so those of every request are built once.
CANDIDATES = (
    sa.select(*crops.c["key", "camera_id", "time", "track"], *descriptors.c["vector", "stripes"])
    .join(descriptors, DESCRIBED)
    .where(crops.c.key.in_(sa.bindparam("keys")))
)
LACKING = (crops.c.key > sa.bindparam("after")) & ~sa.exists().where(DESCRIBED).correlate(crops)
NEW = descriptors.insert()


class DescriptorStore:
    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._database, self._manifest, self.model = database, manifest, manifest.id

    def fetch(self, keys: Keys) -> Candidates:
        """Those of `keys` that are still stored, in the same order."""
        found = {
            row[0]: row
            for chunk in in_chunks(keys.tolist())
            for row in self._database.rows(CANDIDATES, keys=chunk, model=self.model)
        }
        rows = [found[key] for key in keys.tolist() if key in found]
        kept, cameras, times, tracks, vectors, stripes = (
            zip(*rows, strict=True) if rows else [()] * 6
        )
        described = Descriptors(
            unpack(vectors, self._manifest.vector_size),
            # DMLI's square root would magnify what fp16 does to a stripe's length.
            unit(unpack(stripes, *self._manifest.stripe_shape)),
        )
        rest = as_keys(times), as_keys(tracks), described.vectors
        return Candidates(as_keys(kept), described, cameras, *rest)

    def insert(
        self, connection: sa.Connection, keys: Sequence[int], described: Descriptors
    ) -> None:
        packed = zip(keys, pack(described.vectors), pack(described.stripes), strict=True)
        rows = [{"key": k, "model": self.model, "vector": v, "stripes": s} for k, v, s in packed]
        connection.execute(NEW, rows)

    def count_lacking(self) -> int:
        statement = sa.select(sa.func.count()).select_from(crops).where(LACKING)
        return self._database.rows(statement, after=0, model=self.model)[0][0]

    def lacking(self, connection: sa.Connection, after: int, most: int) -> Sequence[Row]:
        """The `key`, `id` and picture's `data` of the next crops that lack a descriptor."""
        pictured = crops.outerjoin(images, images.c.key == crops.c.key)
        statement = sa.select(*crops.c["key", "id"], images.c.data).select_from(pictured)
        statement = statement.where(LACKING).order_by(crops.c.key).limit(most)
        return connection.execute(statement, {"after": after, "model": self.model}).all()

    def supply(self, connection: sa.Connection, keys: list[int], described: Descriptors) -> None:
        """Store the descriptors of those of these crops that are still there and still lack one."""
        statement = sa.select(crops.c.key).where(LACKING, crops.c.key.in_(keys))
        wanted = connection.scalars(statement, {"after": 0, "model": self.model}).all()
        if len(rows := np.flatnonzero(np.isin(keys, wanted))):
            keys = [keys[row] for row in rows]
            self.insert(connection, keys, described[rows])
            log_additions(connection, keys, self.model)


def drop_leftovers(database: Database, after: int, most: int) -> int | None:
    """Delete the descriptors of models that are out of use, among the next `most` after a key.

    Returns the key to go on from, or None when all are gone.
    """
    later = sa.select(descriptors.c.key).where(descriptors.c.key > after).order_by("key")
    with database.transaction() as connection:
        state = connection.execute(gallery.select()).one()
        last: int | None = connection.scalar(later.offset(most).limit(1))
        connection.execute(
            descriptors.delete().where(
                descriptors.c.key.between(after + 1, last or state.next_key),
                descriptors.c.model.not_in({state.model, state.next_model} - {None}),
            )
        )
        if last is None:
            connection.execute(gallery.update().values(has_leftovers=False))
    return last
