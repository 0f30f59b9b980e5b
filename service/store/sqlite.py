"""The SQLite file: durable settings, real transactions, erasure and copies."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from service.domain.errors import ServiceError
from service.store.database import Database
from service.store.erasure import journalled_pages, zero_unused

NEW_FILE = (
    "page_size = 16384",  # a descriptor's row would fill half of a 4 KB page and waste the rest
    "auto_vacuum = FULL",  # the file shrinks as rows are deleted
)
PRAGMAS = (
    "journal_mode = WAL",
    "wal_autocheckpoint = 0",  # see `empty_journal`
    "synchronous = FULL",  # a commit is on disk before it returns
    "secure_delete = ON",
    "temp_store = MEMORY",  # nothing of the gallery goes to a file outside the data folder
)
READERS_SECONDS = 0.25  # how long emptying the journal may hold up writers, waiting for readers
FULL_JOURNAL = 64 * 2**20  # bytes, past which a writer empties it and doesn't wait for the worker


class Sqlite(Database):
    shared = False

    def __init__(self, path: Path, migrate: bool = True) -> None:
        """Only the process that has claimed the data folder may migrate."""
        self.path, self._indexing = path, threading.Lock()
        self._file: int | None = None
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            hide_parameters=True,
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        sa.event.listen(engine, "connect", _configure)
        super().__init__(engine, str(path))
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
            with closing(sqlite3.connect(path)) as connection:
                _set(connection, *NEW_FILE, *PRAGMAS)
        if migrate:
            self.migrate()
            if not self._pragma("auto_vacuum"):
                self._rewrite()
        if self._pragma("auto_vacuum"):
            # It stays open, as closing any handle on the file would drop SQLite's locks.
            self._file = os.open(path, os.O_RDWR)

    def close(self) -> None:
        with suppress(sqlite3.Error, OSError):  # such as a full disk
            self.empty_journal()
        super().close()
        if self._file is not None:
            os.close(self._file)
            self._file = None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with super().transaction() as connection:
            connection.connection.execute("BEGIN IMMEDIATE")
            yield connection
        if self._journal_size() > FULL_JOURNAL:
            with suppress(sqlite3.Error, OSError):  # the transaction stands either way
                self.empty_journal(patience=0)

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.connection.execute("BEGIN")
            yield connection

    def index_lock(self) -> AbstractContextManager[object]:
        return self._indexing

    def empty_journal(self, patience: float = READERS_SECONDS) -> None:
        """Copy the journal's pages to the file, clear their unused parts, and cut the journal."""
        if self._file is None or not self._journal_size():
            return
        with self._writing, closing(sqlite3.connect(self.path, timeout=patience)) as connection:
            deadline = time.monotonic() + patience
            with self.engine.connect() as writer:  # it keeps other processes from writing
                writer.connection.execute("BEGIN IMMEDIATE")
                while not _checkpoint(connection, "PASSIVE"):
                    if time.monotonic() > deadline:
                        return
                    time.sleep(0.002)
                (size,) = connection.execute("PRAGMA page_size").fetchone()
                zero_unused(self._file, size, journalled_pages(self.path, size))
            _checkpoint(connection, "TRUNCATE")

    def _journal_size(self) -> int:
        try:
            return os.stat(f"{self.path}-wal").st_size
        except FileNotFoundError:
            return 0

    def _pragma(self, name: str) -> int:
        return self.row(sa.text(f"PRAGMA {name}"))[0]

    def _rewrite(self) -> None:
        """Replace a file that is not in an auto-vacuum mode with a copy that is."""
        self.engine.dispose()
        copy = self.path.with_suffix(".partial")
        copy.unlink(missing_ok=True)
        try:
            copy_database(self.path, copy)
            if self._journal_size():  # it would be taken for the copy's
                raise ServiceError(f"can't upgrade {self.path} while another program has it open")
            copy.replace(self.path)
        finally:
            copy.unlink(missing_ok=True)


def copy_database(source: Path, target: Path) -> None:
    """One moment's state, whatever a server is writing meanwhile, with nothing of deleted rows."""
    target.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(source)) as connection:
            if not connection.execute("PRAGMA auto_vacuum").fetchone()[0]:
                _set(connection, "auto_vacuum = FULL")  # it takes effect in the copy alone
            connection.execute("VACUUM INTO ?", [str(target)])
        with closing(sqlite3.connect(target)) as connection:
            (size,) = connection.execute("PRAGMA page_size").fetchone()
    except sqlite3.Error as error:
        raise ServiceError(f"can't copy {source}: {error}") from None
    with target.open("r+b") as file:
        zero_unused(file.fileno(), size)


def _checkpoint(connection: sqlite3.Connection, mode: str) -> bool:
    blocked, frames, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
    return not blocked and frames == copied


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out reads and migrations
    _set(connection, *PRAGMAS)


def _set(connection: sqlite3.Connection, *pragmas: str) -> None:
    for pragma in pragmas:
        connection.execute(f"PRAGMA {pragma}")
