"""A client that leaves the cores to the server. httpx spends about a millisecond on a request."""

import http.client
import json
import threading
from collections.abc import Sequence
from typing import Any

from service.client.http import Client

BOUNDARY = "3b1f6c0e9a7d45d2b8e4c5a6f7091823"


class LightClient(Client):
    def __init__(self, client: Client) -> None:
        self._address = client.http.base_url.netloc.decode()
        self._headers = {
            "Authorization": client.http.headers["Authorization"],
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        }
        self._own = threading.local()

    def post(
        self, path: str, pictures: Sequence[bytes] = (), repeatable: bool = True, **fields: Any
    ) -> dict[str, Any]:
        parts = [_part(f'name="{k}"', str(v).encode()) for k, v in fields.items() if v is not None]
        parts += [_part('name="image"; filename="image"', picture) for picture in pictures]
        if not hasattr(self._own, "connection"):
            self._own.connection = http.client.HTTPConnection(self._address)
        body = b"".join([*parts, f"--{BOUNDARY}--\r\n".encode()])
        self._own.connection.request("POST", path, body, self._headers)
        reply: dict[str, Any] = json.load(self._own.connection.getresponse())
        return reply


def _part(names: str, content: bytes) -> bytes:
    head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; {names}\r\n\r\n"
    return head.encode() + content + b"\r\n"
