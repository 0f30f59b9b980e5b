"""The pictures of a person whom a standing query or a case is about."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from service.domain.errors import UnknownCropError
from service.store.database import Database
from service.store.schema import crops, images, wanted_pictures

COPY = sa.select(images.c.data, crops.c.camera_id, crops.c.key.label("crop")).join(
    images, images.c.key == crops.c.key
)


class Picture(NamedTuple):
    data: bytes
    camera_id: str | None
    crop: int | None = None  # the key of the stored crop that it is a copy of

    @property
    def media_type(self) -> str:
        return "image/png" if self.data.startswith(b"\x89PNG") else "image/jpeg"


def keep_pictures(
    connection: sa.Connection, owner: str, pictures: Sequence[Picture], crop_ids: Sequence[str]
) -> None:
    """Stored crops are copied, so that neither retention nor a reused id changes who is wanted."""
    pictures = list(pictures)
    for crop_id in crop_ids:
        if not (row := connection.execute(COPY.where(crops.c.id == crop_id)).first()):
            raise UnknownCropError(crop_id)
        pictures.append(Picture(**row._asdict()))
    for number, picture in enumerate(pictures):
        place = {"query": owner, "number": number}
        connection.execute(wanted_pictures.insert(), place | picture._asdict())


def pictures_of(database: Database, owner: str) -> list[Picture]:
    statement = sa.select(*wanted_pictures.c[Picture._fields]).filter_by(query=owner)
    return [Picture(*row) for row in database.rows(statement.order_by(wanted_pictures.c.number))]


def picture_counts(database: Database) -> dict[str, int]:
    """By owner. An owner's pictures are only ever deleted, so the count tells any change."""
    statement = sa.select(wanted_pictures.c.query, sa.func.count()).group_by("query")
    return {row[0]: row[1] for row in database.rows(statement)}


def drop_pictures(connection: sa.Connection, owner: str) -> None:
    connection.execute(wanted_pictures.delete().filter_by(query=owner))
