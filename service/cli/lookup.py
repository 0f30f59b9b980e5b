"""Looks up the cameras, cases and standing queries that a user names."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from model.names import name_key
from service.cli.terminal import say
from service.domain import limits
from service.domain.errors import ServiceError

if TYPE_CHECKING:
    from service.client.http import Client

ID = re.compile(r"[0-9a-f]{32}")


def check_cameras(
    client: Client, needed: Iterable[str] = (), expected: Iterable[str | None] = ()
) -> None:
    """Fails if a `needed` camera has no crops, and says so if an `expected` one has none yet."""
    strict, lenient = ({name.strip() for name in names if name} for names in (needed, expected))
    if not strict | lenient:
        return
    known = [each["name"] for each in client.call("GET", "/cameras")["items"] if each["crops"]]
    listed = f"The cameras are: {', '.join(known)}" if known else "No camera has crops yet."
    if unknown := strict.difference(known):
        raise ServiceError(f"the gallery has no camera called {_either(unknown)}. {listed}")
    if unknown := lenient.difference(known):
        say(f"No crop has come from a camera called {_either(unknown)} yet. {listed}")


def case_id(client: Client, text: str) -> str:
    return _id_of(client, text, "case", f"/cases?limit={limits.PAGE}")


def standing_query_id(client: Client, text: str) -> str:
    return _id_of(client, text, "standing query", "/standing-queries")


def _id_of(client: Client, text: str, kind: str, listing: str) -> str:
    """Takes an id, or a name that only one item of the listing has."""
    if ID.fullmatch(text):
        return text
    items = client.call("GET", listing)["items"]
    ids = [
        each["id"] for each in items if each["name"] and name_key(each["name"]) == name_key(text)
    ]
    if not ids:
        raise ServiceError(f"no {kind} has the name or id {text!r}")
    if len(ids) > 1:
        raise ServiceError(
            f"more than one {kind} is called {text!r}; give its id: {', '.join(ids)}"
        )
    return ids[0]


def _either(names: Iterable[str]) -> str:
    return " or ".join(map(repr, sorted(names)))
