"""Copying a whole gallery from one engine to the other."""

from collections.abc import Callable

import sqlalchemy as sa

from service.domain.errors import ServiceError
from service.store import schema
from service.store.database import Database, cause_of

CHUNK = 256  # rows
# The copy is another gallery, with its own name and change log, so that no index confuses the two.
LEFT_OUT = (schema.gallery, schema.changes, schema.index_pieces, schema.model_files)
COPIED = [table for table in schema.tables.sorted_tables if table not in LEFT_OUT]


def copy_gallery(
    source: Database, target: Database, advance: Callable[[int], None] = lambda _: None
) -> dict[str, int]:
    """In one transaction, to a database that holds nothing yet. Gives each table's rows."""
    try:
        with source.snapshot() as reading, target.transaction() as writing:
            for table in COPIED:
                if writing.execute(sa.select(1).select_from(table).limit(1)).first():
                    raise ServiceError(
                        f"{target.name} is in use: its table {table.name} has rows. "
                        "Give a new database; this overwrites nothing."
                    )
            counts = {table.name: _copy(table, reading, writing, advance) for table in COPIED}
            writing.execute(schema.standing_queries.update().values(after=0))
            settings = reading.execute(schema.gallery.select()).one()._asdict()
            del settings["id"]
            writing.execute(schema.gallery.update().values(settings))
    except sa.exc.DBAPIError as error:
        raise ServiceError(f"nothing was copied: {cause_of(error)}") from None
    return counts


def _copy(
    table: sa.Table, reading: sa.Connection, writing: sa.Connection, advance: Callable[[int], None]
) -> int:
    """Positions are given out anew, in the same order."""
    rows = sa.select(*(c for c in table.c if c.name != "position")).order_by(*table.primary_key)
    count = 0
    for chunk in reading.execute(rows.execution_options(yield_per=CHUNK)).mappings().partitions():
        writing.execute(table.insert(), [dict(row) for row in chunk])
        count += len(chunk)
        advance(len(chunk) if table is schema.images else 0)
    return count
