"""What the two SQL engines share: reading, one writer at a time, and migrations."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import batched
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from service.domain.errors import ServiceError

Row = sa.Row[*tuple[Any, ...]]


class Database(ABC):
    shared: bool  # whether other servers may be writing to it

    def __init__(self, engine: sa.Engine, name: str) -> None:
        """`name` is for messages, and holds no password."""
        self.engine, self.name = engine, name
        self._writing = threading.Lock()  # queues this server's writers fairly

    def close(self) -> None:
        self.engine.dispose()

    def rows(self, statement: sa.Executable, **parameters: Any) -> Sequence[Row]:
        with self.engine.connect() as connection:
            return connection.execute(statement, parameters).all()

    def row(self, statement: sa.Executable) -> Sequence[Any]:
        return self.rows(statement)[0]

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """No other runs meanwhile, on any server. What it wrote is on disk when it ends."""
        with self._writing, self.engine.begin() as connection:
            yield connection

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        """Reads one moment's state, whatever is written meanwhile."""

    @abstractmethod
    def index_lock(self) -> AbstractContextManager[object]:
        """Held by whoever writes to an index that servers share."""

    @abstractmethod
    def empty_journal(self) -> None:
        """Drop the old copies of rows, where that is up to us and no reader still needs them."""

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "service.store:migrations")
        try:
            with self.transaction() as config.attributes["connection"]:
                command.upgrade(config, "head")
        except CommandError:
            raise ServiceError(
                f"{self.name} is from a newer Passerby; upgrade to open it"
            ) from None
        except sa.exc.DatabaseError as error:
            raise ServiceError(f"can't open {self.name}: {cause_of(error)}") from None


def in_chunks[Value](values: Iterable[Value], size: int = 4096) -> Iterator[tuple[Value, ...]]:
    """For `IN`, as a statement can bind only so many values."""
    return batched(values, size, strict=False)


def cause_of(error: sa.exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]
