"""Which model a gallery is for. The server that started last decides, and others stand down."""

from http import HTTPStatus

import sqlalchemy as sa

from service.domain.errors import RefusalError
from service.store.database import Database
from service.store.schema import gallery

CURRENT = sa.select(gallery.c.model_changes)


class Tenure:
    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        with database.transaction() as connection:
            change = gallery.update().values(model=model, model_changes=gallery.c.model_changes + 1)
            connection.execute(change.where(gallery.c.model != model))
            row = connection.execute(gallery.select()).one()
        self.gallery_id: str = row.id
        self._model_changes = row.model_changes

    def check(self, connection: sa.Connection | None = None) -> None:
        """A superseded server would add crops that no one finds, and miss the others'."""
        if not self._database.shared:
            return
        current = connection.scalar(CURRENT) if connection else self._database.row(CURRENT)[0]
        if current != self._model_changes:
            raise RefusalError(
                "a replica with another model has taken the gallery over; restart this one with it",
                HTTPStatus.SERVICE_UNAVAILABLE,
            )
