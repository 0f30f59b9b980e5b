"""Opening the SQLite file: durable settings, real transactions, migrations."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from service.errors import ServiceError

PRAGMAS = (
    "page_size = 16384",  # a descriptor's row would fill half of a 4 KB page and waste the rest
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on disk before it returns
    "foreign_keys = ON",
    "secure_delete = ON",
)


def open_database(path: Path) -> sa.Engine:
    path.touch(mode=0o600)  # SQLite gives its journal the same mode
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(
        url, hide_parameters=True, pool_size=16, max_overflow=-1, pool_use_lifo=True
    )
    sa.event.listen(engine, "connect", _configure)
    sa.event.listen(engine, "begin", _begin)
    config = Config()
    config.set_main_option("script_location", "service.store:migrations")
    try:
        with engine.begin() as config.attributes["connection"]:
            command.upgrade(config, "head")
    except CommandError:
        raise ServiceError(f"{path} is from a newer Passerby; upgrade to open it") from None
    except sa.exc.DatabaseError as error:
        raise ServiceError(f"can't open {path}: {error.orig}") from None
    return engine


def _begin(connection: sa.Connection) -> None:
    connection.connection.execute("BEGIN")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out reads and migrations
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
