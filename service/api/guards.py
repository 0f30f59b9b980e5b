"""What is checked before a request's body is read: its key, then its size."""

import hmac
from collections.abc import Sequence
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service import limits
from service.api.problems import problem
from service.errors import BusyError, RefusalError

DOCS_ASSETS = "/docs/assets"
OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json"})


class KeyGuard:
    """Every path needs a key unless it is listed as open, so a new route is closed by default."""

    def __init__(self, app: ASGIApp, keys: Sequence[str]) -> None:
        self._app = app
        self._keys = [key.encode() for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._fault(scope) if scope["type"] == "http" else None
        reply = problem(HTTPStatus.UNAUTHORIZED, fault) if fault else self._app
        await reply(scope, receive, send)

    def _fault(self, scope: Scope) -> str | None:
        if scope["path"] in OPEN_PATHS or scope["path"].startswith(f"{DOCS_ASSETS}/"):
            return None
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not given.strip():
            return "this call needs the header `Authorization: Bearer KEY`"
        if not any(hmac.compare_digest(given.strip().encode(), key) for key in self._keys):
            return "Authorization: the key is not valid"
        return None


class BodyGuard:
    """Caps each body, chunked or not, and the sum of those in flight."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def counted() -> Message:
            nonlocal received
            _check_size(declared)
            message = await receive()
            size = len(message.get("body", b""))
            received += size
            self._in_flight += size
            _check_size(received)
            if self._in_flight > limits.BYTES_IN_FLIGHT:
                raise BusyError("uploads")
            return message

        try:
            await self._app(scope, counted, send)
        finally:
            self._in_flight -= received


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise RefusalError(
            f"the body is over the limit of {limits.BODY_BYTES // limits.MIB} MiB",
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )
