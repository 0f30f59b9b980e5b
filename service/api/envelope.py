"""What every request gets: an id, protective headers, a line in the log, and a count."""

import logging
import re
import secrets
import time
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem
from service.operations import metrics
from service.operations.logs import request_id

log = logging.getLogger(__name__)

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"cache-control", b"no-store"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]
GIVEN_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
ROUTINE = frozenset({"GET /healthz", "GET /readyz", "GET /metrics"})  # logged only if they fail


class Envelope:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        own_id = given if GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        request_id.set(own_id)
        start, status = time.perf_counter(), 0

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = int(message["status"])
                message["headers"] = [
                    *message["headers"],
                    *HEADERS,
                    (b"x-request-id", own_id.encode()),
                ]
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except Exception:
            log.exception("A request failed")
            if not status:
                detail = f"the server failed; its log has the cause under the request id {own_id}"
                await problem("server-fault", detail)(scope, receive, stamped)
        finally:
            _account(scope, status, time.perf_counter() - start)


def _account(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern: a URL can hold ids, cameras, or a key put there by mistake."""
    methods = getattr(scope.get("route"), "methods", ())
    route = f"{scope['method']} {scope['route'].path}" if scope["method"] in methods else "other"
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    if route not in ROUTINE or status >= HTTPStatus.BAD_REQUEST:
        who, ms = scope["caller"].name if "caller" in scope else None, round(1000 * seconds, 1)
        facts = {"route": route, "status": status, "ms": ms, "who": who}
        log.info("%s %d in %s ms", route, status, ms, extra=facts)
