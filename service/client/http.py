"""The HTTP API from the other side, for the commands and sources."""

import json
import math
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import httpx

from service.client.local_servers import find_server, servers_on
from service.domain.access import Caller, Role
from service.domain.crops import Outcome
from service.domain.errors import ServiceError
from service.domain.keys import Key, NewKey
from service.settings import ClientSettings

DEFAULT_URL = "http://127.0.0.1:8000"
RETRY_SECONDS = 1.0
BUSY_SECONDS = 120.0
STRANGER_SECONDS = 15  # for a server that has never answered, whose address may be mistyped
AWAY = (408, 502, 503, 504)  # from the server, or from a proxy in front of it
REPEAT = "It is safe to run the command again."
CHECK_FIRST = "The change may have been made, so check before you run the command again."


class Waiting(NamedTuple):
    """How a client waits for a server that doesn't answer. Only adding crops is safe to repeat."""

    seconds: float
    say: Callable[[str], None]


class Client:
    def __init__(
        self, url: str, key: str, use_proxy: bool = False, waiting: Waiting | None = None
    ) -> None:
        self.url, self._waiting = url, waiting
        self.data_dir: str | None = None  # of a server on this machine
        self._own_key = True
        self._answered, self._closed = False, threading.Event()
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(600, connect=10),
            trust_env=use_proxy,
            # Plain HTTP needs no certificates, and loading them would slow every command.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("http:") else True,
        )

    @classmethod
    def from_settings(cls, settings: ClientSettings, waiting: Waiting | None = None) -> Self:
        url = settings.url
        local = find_server(url, settings.data_dir)
        if settings.data_dir and not (local or url):
            raise ServiceError(f"no server is running on the data folder {settings.data_dir}")
        key = settings.api_key.get_secret_value() if settings.api_key else None
        if local and not (key and url):
            client = cls(local.url, key or local.key, waiting=waiting)
            client.data_dir, client._own_key, client._answered = local.data_dir, bool(key), True
            return client
        if key:
            url = url or DEFAULT_URL
            try:
                remote = httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1")
                return cls(url, key, remote, waiting)
            except httpx.InvalidURL as error:
                raise ServiceError(f"the url setting: {error}") from None
        if url:
            raise ServiceError(f"set PASSERBY_API_KEY to a key of the server at {url}")
        raise ServiceError(
            "no server of yours is running here. Start one with `passerby serve`, "
            "or set PASSERBY_URL and PASSERBY_API_KEY."
        )

    def close(self) -> None:
        self._closed.set()
        self.http.close()

    def add(
        self, pictures: Sequence[bytes], items: Sequence[dict[str, Any]], update: bool = False
    ) -> list[Outcome]:
        body = self.post("/gallery", pictures, items=json.dumps(items), update=update or None)
        return [Outcome(**item) for item in body["items"]]

    def query(self, pictures: Sequence[bytes], **fields: Any) -> dict[str, Any]:
        return self.post("/query", pictures, **fields)

    def post(
        self, path: str, pictures: Sequence[bytes] = (), repeatable: bool = True, **fields: Any
    ) -> dict[str, Any]:
        """Sends a form with the pictures and with every field that is not None."""
        files = [("image", ("image", picture)) for picture in pictures]
        data = {name: value for name, value in fields.items() if value is not None}
        return self.call("POST", path, repeatable=repeatable, files=files, data=data)

    def download(self, path: str, **options: Any) -> bytes:
        reply = self.send("GET", path, **options)
        if not reply.is_success:
            raise ServiceError(_refusal(reply))
        return reply.content

    def send(
        self, method: str, path: str, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """Waits out a busy server. `options` are httpx's.

        A call is `repeatable` if making it twice has the same effect as making it once.
        """
        since = None
        while True:
            try:
                self._follow_restart()
                reply = self.http.request(method, path, **options)
                self._answered = True
                if reply.status_code not in AWAY:
                    if since and self._waiting:
                        self._waiting.say("The server is taking crops again")
                    return reply
                cause, patience = _refusal(reply), BUSY_SECONDS * (reply.status_code == 503)
            except httpx.TransportError as error:
                cause, patience = f"no answer from {self.url} ({error})", 0
            except UnicodeEncodeError as error:
                raise ServiceError(f"{error.object[:80]!r} is not UTF-8 text") from None
            if waiting := self._waiting:
                known = self._answered or waiting.seconds == math.inf
                patience = waiting.seconds if known else STRANGER_SECONDS
                if since is None:
                    waiting.say(f"Waiting: {cause}")
            since = since or time.monotonic()
            if time.monotonic() >= since + patience or self._closed.wait(RETRY_SECONDS):
                raise ServiceError(f"{cause}. {REPEAT if repeatable else CHECK_FIRST}")

    def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        reply = self.send(method, path, **options)
        try:
            body: dict[str, Any] = (
                {} if reply.status_code == HTTPStatus.NO_CONTENT else reply.json()
            )
        except ValueError:
            raise ServiceError(
                f"{self.url} answered {reply.status_code}, not as Passerby does"
            ) from None
        if reply.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            raise ServiceError(f"{self.url} has no {path}: give the server's address, with no call")
        if reply.is_error and "items" not in body:  # with items, each picture has its own error
            raise ServiceError(_refusal(reply))
        return body

    def _follow_restart(self) -> None:
        """A server on this machine comes back with a new local key, and maybe on another port."""
        if self.data_dir and self._waiting:
            if not (servers := servers_on(Path(self.data_dir))):
                raise httpx.ConnectError("it has stopped")
            local = next((each for each in servers if each.url == self.url), servers[0])
            self.url = self.http.base_url = local.url
            if not self._own_key:
                self.http.headers["Authorization"] = f"Bearer {local.key}"


def path_part(name: str) -> str:
    """Returns a user's text as one part of a URL's path, so that it can name no other call."""
    if not name or "/" in name:
        raise ServiceError(f"{name!r} is no name: a name is not empty and holds no /")
    return quote(name, safe="", errors="surrogateescape").replace(".", "%2E")


def _refusal(reply: httpx.Response) -> str:
    own = reply.headers.get("content-type") == "application/problem+json"
    detail = reply.json().get("detail") if own else reply.reason_phrase
    return f"the server answered {reply.status_code}: {detail}"


class RemoteKeyring:
    """`Keyring`'s calls over HTTP, where the server knows the caller by its key."""

    def __init__(self, client: Client) -> None:
        self._call = client.call

    def all(self) -> list[Key]:
        return [Key(**item) for item in self._call("GET", "/keys")["items"]]

    def create(self, name: str, role: Role, _: Caller) -> NewKey:
        return NewKey(**self._call("POST", "/keys", data={"name": name, "role": role.value}))

    def revoke(self, name: str, _: Caller) -> None:
        self._call("DELETE", f"/keys/{path_part(name)}")
