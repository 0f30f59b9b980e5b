"""The HTTP API from the other side, for the commands and sources."""

import json
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import quote

import httpx

from service.access import Caller, Key, NewKey, Role
from service.errors import ServiceError
from service.local_servers import find_server
from service.records import Outcome
from service.settings import ClientSettings

DEFAULT_URL = "http://127.0.0.1:8000"
BUSY_RETRIES = 120


class Client:
    def __init__(self, url: str, key: str, use_proxy: bool = False) -> None:
        self.url = url
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(600, connect=10),
            trust_env=use_proxy,
        )

    @classmethod
    def from_settings(cls, settings: ClientSettings) -> Self:
        url = settings.url
        local = find_server(url, settings.data_dir)
        if settings.data_dir and not (local or url):
            raise ServiceError(f"no server is running on the data folder {settings.data_dir}")
        key = settings.api_key.get_secret_value() if settings.api_key else None
        if local:
            return cls(local.url, key or local.key)
        if key:
            url = url or DEFAULT_URL
            try:
                return cls(url, key, httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"))
            except httpx.InvalidURL as error:
                raise ServiceError(f"the url setting: {error}") from None
        if url:
            raise ServiceError(f"set PASSERBY_API_KEY to a key of the server at {url}")
        raise ServiceError(
            "no server of yours is running here. Start one with `passerby serve`, "
            "or set PASSERBY_URL and PASSERBY_API_KEY."
        )

    def close(self) -> None:
        self.http.close()

    def add(self, pictures: Sequence[bytes], items: Sequence[dict[str, Any]]) -> list[Outcome]:
        body = self._post("/gallery", pictures, {"items": json.dumps(items)})
        return [Outcome(**item) for item in body["items"]]

    def query(self, pictures: Sequence[bytes], **fields: Any) -> dict[str, Any]:
        return self._post("/query", pictures, {k: v for k, v in fields.items() if v is not None})

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Waits out a busy server. `options` are httpx's."""
        try:
            for _ in range(BUSY_RETRIES):
                reply = self.http.request(method, path, **options)
                if reply.status_code != HTTPStatus.SERVICE_UNAVAILABLE:
                    break
                time.sleep(1)
        except httpx.HTTPError as error:
            raise ServiceError(
                f"no answer from {self.url} ({error}). It is safe to run the command again."
            ) from None
        return reply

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
        if reply.is_error and "items" not in body:  # with items, each picture has its own error
            raise ServiceError(f"the server answered {reply.status_code}: {body.get('detail')}")
        return body

    def _post(self, path: str, pictures: Sequence[bytes], fields: dict[str, Any]) -> dict[str, Any]:
        files = [("image", ("image", picture)) for picture in pictures]
        return self.call("POST", path, files=files, data=fields)


class RemoteKeyring:
    """`Keyring`'s calls over HTTP, where the server knows the caller by its key."""

    def __init__(self, client: Client) -> None:
        self._call = client.call

    def all(self) -> list[Key]:
        return [Key(**item) for item in self._call("GET", "/keys")["items"]]

    def create(self, name: str, role: Role, _: Caller) -> NewKey:
        return NewKey(**self._call("POST", "/keys", data={"name": name, "role": role.value}))

    def revoke(self, name: str, _: Caller) -> None:
        self._call("DELETE", f"/keys/{quote(name, safe='').replace('.', '%2E')}")
