"""The SQLite file: durable settings, real transactions, migrations, and copies."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from service.errors import ServiceError

PRAGMAS = (
    "page_size = 16384",  # a descriptor's row would fill half of a 4 KB page and waste the rest
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on disk before it returns
    "secure_delete = ON",
    "temp_store = MEMORY",  # nothing of the gallery goes to a file outside the data folder
)
READERS_SECONDS = 0.25  # how long emptying the journal may hold up writers, waiting for readers


class Database:
    def __init__(self, path: Path) -> None:
        if not path.exists():  # closing any other handle on the file would drop SQLite's locks
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
        self.path = path
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        sa.event.listen(self.engine, "connect", _configure)
        sa.event.listen(self.engine, "begin", _begin)
        self._writing = threading.Lock()  # SQLite has one writer; a lock queues the rest fairly
        self._migrate()

    def close(self) -> None:
        self.engine.dispose()

    def rows(self, statement: sa.Executable, **parameters: Any) -> Sequence[sa.Row[Any]]:
        with self.engine.connect() as connection:
            return connection.execute(statement, parameters).all()

    def row(self, statement: sa.Executable) -> Sequence[Any]:
        return self.rows(statement)[0]

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """What it wrote is on disk when the context ends."""
        with self._writing, self.engine.begin() as connection:
            yield connection

    def empty_journal(self) -> bool:
        """The journal keeps old copies of pages. False if a reader still needs them."""
        with self._writing, closing(sqlite3.connect(self.path, READERS_SECONDS)) as connection:
            blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not blocked

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "service.store:migrations")
        try:
            with self.transaction() as config.attributes["connection"]:
                command.upgrade(config, "head")
        except CommandError:
            raise ServiceError(
                f"{self.path} is from a newer Passerby; upgrade to open it"
            ) from None
        except sa.exc.DatabaseError as error:
            raise ServiceError(f"can't open {self.path}: {error.orig}") from None


def copy_database(source: Path, target: Path) -> None:
    """One moment's state, whatever a server is writing meanwhile."""
    target.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(source)) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise ServiceError(f"can't copy {source}: {error}") from None
    with target.open("rb") as file:
        os.fsync(file.fileno())


def _begin(connection: sa.Connection) -> None:
    connection.connection.execute("BEGIN")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out reads and migrations
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
