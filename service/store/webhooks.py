"""Where events may be sent. Only an admin sets an address; others know it by its name."""

import base64
import secrets

import httpx
import sqlalchemy as sa
from pydantic import BaseModel, Field

from service.domain.access import Caller
from service.domain.audit import Entry
from service.domain.errors import ConflictError, NotFoundError, RefusalError
from service.store.audit import write_entry
from service.store.database import Database, Row
from service.store.schema import events, standing_queries, webhooks

SECRET_PREFIX = "whsec_"


class Webhook(BaseModel):
    name: str
    origin: str = Field(description="The rest of its address may hold a token, and isn't shown.")
    disabled: bool = Field(
        False,
        exclude_if=lambda disabled: not disabled,
        description="It answered 410, and gets nothing until it is set again.",
    )


class NewWebhook(Webhook):
    secret: str = Field(description="Checks the events' signatures.")


class Webhooks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Webhook]:
        rows = self._database.rows(webhooks.select().order_by("name"))
        return [
            Webhook(name=r.name, origin=_origin(r.url), disabled=bool(r.disabled)) for r in rows
        ]

    def address(self, name: str) -> Row:
        """Its row, with its `url` and `secret`."""
        if not (rows := self._database.rows(webhooks.select().filter_by(name=name))):
            raise NotFoundError("webhook", "name", name)
        return rows[0]

    def set(self, name: str, url: str, by: Caller) -> NewWebhook:
        """One that has the name already keeps its secret, and its events that are waiting."""
        secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        change = (
            webhooks.update().filter_by(name=name).values(url=url, disabled=None, paused_until=None)
        )
        with self._database.transaction() as connection:
            if not (kept := connection.scalar(change.returning(webhooks.c.secret))):
                connection.execute(webhooks.insert(), {"name": name, "url": url, "secret": secret})
            write_entry(connection, Entry.of(by, "set_webhook", name=name, origin=_origin(url)))
        return NewWebhook(name=name, origin=_origin(url), secret=kept or secret)

    def remove(self, name: str, by: Caller) -> None:
        with self._database.transaction() as connection:
            if user := connection.scalar(standing_queries.select().filter_by(webhook=name)):
                raise ConflictError(f"the standing query {user} uses it")
            if not connection.execute(webhooks.delete().filter_by(name=name)).rowcount:
                raise NotFoundError("webhook", "name", name)
            connection.execute(events.update().filter_by(webhook=name).values(due=None))
            write_entry(connection, Entry.of(by, "remove_webhook", name=name))


def chosen_webhook(connection: sa.Connection, name: str | None) -> str | None:
    """The only one needs no naming. With none, alerts go to the inbox alone."""
    names = connection.scalars(sa.select(webhooks.c.name).order_by("name")).all()
    if not names:
        if name is None:
            return None
        raise RefusalError("webhook: there is none yet; an admin sets one with POST /webhooks")
    if name in names or (name is None and len(names) == 1):
        return name or names[0]
    raise RefusalError(f"webhook: give one of these names, or inbox_only: {', '.join(names)}")


def _origin(url: str) -> str:
    parsed = httpx.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"
