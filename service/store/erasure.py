"""Leaving nothing of deleted crops' pictures and descriptors in the SQLite file.

SQLite's `secure_delete` zeroes a deleted row. But deleting also moves neighbouring rows between
pages, and leaves old copies of those behind: about one in a thousand outlives its own deletion.
So a picture or descriptor is never moved. It is overwritten where it lies, and its row is deleted,
to free the space, only once no living row is near enough to be moved by that.
"""

import sqlalchemy as sa

from service.store.schema import crops, descriptors, images

MARGIN = 256  # keys; their rows fill more than the two pages either side that a deletion can touch
BLOBS = {images: ("data",), descriptors: ("vector", "stripes")}


def erase(connection: sa.Connection, keys: list[int]) -> None:
    for table, names in BLOBS.items():
        zeros = {name: sa.func.zeroblob(sa.func.length(table.c[name])) for name in names}
        connection.execute(table.update().where(table.c.key.in_(keys)).values(zeros))

    following = connection.execute(sa.select(sa.func.max(images.c.key) + 1)).scalar_one()
    after = -MARGIN
    for key in sorted(keys):
        if key > after:  # else it is in the stretch that was just freed
            before, after = connection.execute(NEIGHBOURS, {"key": key, "end": following}).one()
            if after - before > 2 * MARGIN + 1:
                for table in BLOBS:
                    far = table.c.key.between(before + MARGIN + 1, after - MARGIN - 1)
                    connection.execute(table.delete().where(far))


NEIGHBOURS = sa.select(  # the nearest living keys; the next one to be given out counts as living
    sa.select(sa.func.coalesce(sa.func.max(crops.c.key), -MARGIN))
    .where(crops.c.key < sa.bindparam("key"))
    .scalar_subquery(),
    sa.select(sa.func.coalesce(sa.func.min(crops.c.key), sa.bindparam("end")))
    .where(crops.c.key > sa.bindparam("key"))
    .scalar_subquery(),
)
