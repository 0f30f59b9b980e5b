"""The SQLite file: durable settings, real transactions, and copies."""

import os
import sqlite3
import threading
from contextlib import AbstractContextManager, closing
from pathlib import Path

import sqlalchemy as sa

from service.domain.errors import ServiceError
from service.store.database import Database
from service.store.erasure import erase

PRAGMAS = (
    "page_size = 16384",  # a descriptor's row would fill half of a 4 KB page and waste the rest
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on disk before it returns
    "secure_delete = ON",
    "temp_store = MEMORY",  # nothing of the gallery goes to a file outside the data folder
)
READERS_SECONDS = 0.25  # how long emptying the journal may hold up writers, waiting for readers


class Sqlite(Database):
    shared = False

    def __init__(self, path: Path) -> None:
        if not path.exists():  # closing any other handle on the file would drop SQLite's locks
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
        self.path = path
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        sa.event.listen(engine, "connect", _configure)
        sa.event.listen(engine, "begin", _begin)
        self._indexing = threading.Lock()
        super().__init__(engine, str(path))

    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.connect()

    def index_lock(self) -> AbstractContextManager[object]:
        return self._indexing

    def drop_blobs(self, connection: sa.Connection, keys: list[int]) -> None:
        erase(connection, keys)

    def empty_journal(self) -> bool:
        """The journal keeps old copies of pages. False if a reader still needs them."""
        with self._writing, closing(sqlite3.connect(self.path, READERS_SECONDS)) as connection:
            blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not blocked

    def continue_keys(self, connection: sa.Connection) -> None:
        """AUTOINCREMENT does."""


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
