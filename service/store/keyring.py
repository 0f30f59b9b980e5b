"""API keys. Only their digests are stored: a key is 256 random bits, so none can be guessed."""

import hashlib
import secrets
import threading
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from model.names import name_key
from service.domain.access import BUILT_IN, OWNER, Caller, Role
from service.domain.audit import Entry
from service.domain.errors import ConflictError, NotFoundError, RefusalError
from service.domain.keys import Key, NewKey
from service.domain.times import from_microseconds, microseconds_now
from service.store.audit import write_entry
from service.store.database import Database, Row
from service.store.schema import api_keys


class Keyring:
    def __init__(self, database: Database, admins: Mapping[str, str] | None = None) -> None:
        """`admins` gives the server's own keys by name. They are not stored."""
        self._database = database
        self._admins = {_digest(key): (name, Role.admin) for name, key in (admins or {}).items()}
        self._reloading = threading.Lock()
        self.reload()

    def holder(self, key: str) -> tuple[str, Role] | None:
        return self._holders.get(_digest(key))

    def all(self) -> list[Key]:
        return [_key(r) for r in self._database.rows(api_keys.select().order_by("created"))]

    def create(self, name: str, role: Role, by: Caller) -> NewKey:
        """A name is never used twice, so that it means one key all through the audit trail."""
        key = f"pb_{secrets.token_urlsafe(32)}"
        with self._database.transaction() as connection:
            taken = (*BUILT_IN, *connection.scalars(sa.select(api_keys.c.name)))
            if name_key(name) in map(name_key, taken):
                raise ConflictError(f"name: {name!r} is taken; pick another")
            values = {
                "name": name,
                "digest": _digest(key),
                "role": role,
                "created": microseconds_now(),
            }
            row = connection.execute(api_keys.insert().returning(api_keys), values).one()
            write_entry(connection, Entry.of(by, "create_key", name=name, role=role))
        self.reload()
        return NewKey(key=key, **vars(_key(row)))

    def revoke(self, name: str, by: Caller) -> None:
        if name == OWNER:
            raise RefusalError(
                "the owner's key is not stored: to replace it, change PASSERBY_API_KEY or delete "
                "the data folder's api-key, and restart"
            )
        with self._database.transaction() as connection:
            if not (row := connection.execute(_named(name)).first()):
                raise NotFoundError("key", "name", name)
            if row.revoked is None:
                connection.execute(
                    api_keys.update().filter_by(name=name).values(revoked=microseconds_now())
                )
                write_entry(connection, Entry.of(by, "revoke_key", name=name))
        self.reload()

    def reload(self) -> None:
        with self._reloading:
            valid = self._database.rows(api_keys.select().where(api_keys.c.revoked.is_(None)))
            self._holders = {row.digest: (row.name, Role(row.role)) for row in valid} | self._admins


def _named(name: str) -> sa.Select[Any]:
    return api_keys.select().filter_by(name=name)


def _key(row: Row) -> Key:
    revoked = None if row.revoked is None else from_microseconds(row.revoked)
    return Key(
        name=row.name, role=row.role, created=from_microseconds(row.created), revoked=revoked
    )


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
