"""Every error leaves as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from index.engines.protocol import IndexDownError
from service.domain import errors
from service.domain.errors import BusyError, RefusalError
from service.store.database import cause_of

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}
STATUSES = {
    errors.WrongRoleError: HTTPStatus.FORBIDDEN,
    errors.AbsentError: HTTPStatus.NOT_FOUND,
    errors.ConflictError: HTTPStatus.CONFLICT,
    errors.TooLargeError: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.RefusalError: HTTPStatus.UNPROCESSABLE_ENTITY,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


_CONTENT = {"content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. `detail` names the field and the cause.", **_CONTENT},
    503: {"description": "Busy, or the store is unavailable. See `Retry-After`.", **_CONTENT},
}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **extensions: Any
) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail).model_dump()
    return JSONResponse(body | extensions, status, headers or HEADERS.get(status), MEDIA_TYPE)


def status_of(refusal: RefusalError) -> HTTPStatus:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(_: Request, error: RefusalError) -> JSONResponse:
        role = {"role": error.role} if isinstance(error, errors.WrongRoleError) else {}
        return problem(status_of(error), str(error), None, **role)

    @app.exception_handler(HTTPException)
    async def malformed(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> JSONResponse:
        return problem(HTTPStatus.BAD_REQUEST, "the body ended early")

    @app.exception_handler(InternalError)  # PostgreSQL ended the session, or is read-only
    @app.exception_handler(OperationalError)
    async def store_failed(_: Request, error: DBAPIError) -> JSONResponse:
        log.error("The store failed: %s", cause := cause_of(error))
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, f"the store is unavailable: {cause}")

    @app.exception_handler(PoolTimeoutError)
    async def store_busy(request: Request, _: PoolTimeoutError) -> JSONResponse:
        return await refused(request, BusyError("calls to the store"))

    @app.exception_handler(IndexDownError)
    async def index_failed(_: Request, error: IndexDownError) -> JSONResponse:
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
