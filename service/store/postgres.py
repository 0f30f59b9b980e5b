"""PostgreSQL, which any number of servers share.

It hands out sequence numbers before commit, so a follower that reads "positions above my last"
would miss a slow transaction's rows. Every write therefore first takes one advisory lock, and
transactions commit in the order of their numbers. The network runs outside that lock.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from service.domain.errors import ServiceError
from service.store.database import Database

WRITING, INDEXING = 0x5041535345524201, 0x5041535345524202  # advisory locks
CONNECTION = {  # unless the URL says otherwise
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "10",
    "application_name": "passerby",
}
# A server that freezes while it holds a lock is cut off, and the others go on.
TAKE_LOCK = sa.text(
    "SELECT set_config('idle_in_transaction_session_timeout', '30s', true),"
    " pg_advisory_xact_lock(:lock)"
)


class Postgres(Database):
    shared = True

    def __init__(self, text: str) -> None:
        try:
            url = sa.make_url(text)
            if url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
                raise ValueError
        except sa.exc.ArgumentError, ValueError:
            raise ServiceError(
                "the database_url setting: write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
                "with any @ in the password as %40"
            ) from None
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query={**CONNECTION, **url.query}),
            isolation_level="READ COMMITTED",  # what follows a lock must see all that preceded it
            hide_parameters=True,
            pool_size=8,
            max_overflow=8,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )
        super().__init__(engine, f"PostgreSQL's {url.database or 'default database'}")
        self.migrate()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with super().transaction() as connection:
            connection.execute(TAKE_LOCK, {"lock": WRITING})
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def index_lock(self) -> Iterator[None]:
        with self.engine.begin() as connection:
            connection.execute(TAKE_LOCK, {"lock": INDEXING})
            yield

    def empty_journal(self) -> None:
        """That is up to PostgreSQL's own vacuum."""
