"""What is checked before a request's body is read: its key, its key's role, then its size."""

import asyncio
from http import HTTPStatus

from fastapi.security import HTTPBearer
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem
from service.domain import limits
from service.domain.access import Caller, Role
from service.domain.errors import BusyError, TooLargeError, WrongRoleError
from service.operations.logs import request_id
from service.store.keyring import Keyring

WEB, DOCS_ASSETS = "/web", "/docs/assets"
OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json"})
OPEN_FOLDERS = (f"{WEB}/", f"{DOCS_ASSETS}/")


class KeyGuard:
    """Every path needs a key unless it is listed as open, so a new route is closed by default."""

    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app, self._keyring = app, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._identify(scope) if scope["type"] == "http" else None
        reply = problem("invalid-key", fault) if fault else self._app
        await reply(scope, receive, send)

    def _identify(self, scope: Scope) -> str | None:
        """Put the caller in the scope, or say why there is none."""
        if scope["path"] in OPEN_PATHS or scope["path"].startswith(OPEN_FOLDERS):
            return None
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not given.strip():
            return "this call needs the header `Authorization: Bearer KEY`"
        if not (holder := self._keyring.holder(given.strip())):
            return "Authorization: the key is not valid"
        address = scope["client"][0] if scope.get("client") else None
        scope["caller"] = Caller(*holder, address, request_id.get())
        return None


class Allow(HTTPBearer):
    """A router's dependency. An admin may make any call."""

    def __init__(self, *roles: Role) -> None:
        super().__init__(scheme_name="Key")
        self._roles = (*roles, Role.admin)

    async def __call__(self, request: HTTPConnection) -> None:
        if (role := request.scope["caller"].role) not in self._roles:
            raise WrongRoleError(role, self._roles)


class BodyGuard:
    """Caps each body, chunked or not, its pauses, and the sum of those in flight."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if "\0" in scope["path"]:  # no name holds one, and PostgreSQL can't be asked for it
            return await problem("not-found", "Not Found")(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def counted() -> Message:
            nonlocal received
            _check_size(declared)
            message = await _in_time(receive)
            size = len(message.get("body", b""))
            received += size
            self._in_flight += size
            _check_size(received)
            # Large uploads that crawl can't use up the room for small ones, such as queries.
            reserve = limits.RESERVED_BYTES if max(declared, received) > limits.SMALL_BODY else 0
            if self._in_flight > limits.BYTES_IN_FLIGHT - reserve:
                raise BusyError("uploads")
            return message

        try:
            await self._app(scope, counted, send)
        finally:
            self._in_flight -= received


async def _in_time(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(limits.SILENCE_SECONDS):
            return await receive()
    except TimeoutError:
        detail = f"nothing of the body came for {limits.SILENCE_SECONDS} seconds"
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, detail) from None


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLargeError(f"the body is over the limit of {limits.BODY_BYTES // limits.MIB} MiB")
