"""Every error leaves as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from index.engines.protocol import IndexDownError
from service.domain import errors
from service.domain.access import Role
from service.domain.crops import Outcome
from service.domain.errors import BusyError, RefusalError
from service.store.database import cause_of

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}
URN = "urn:passerby:problem:"
# Each kind of error, with its status. The first for a status is the general one.
STATUSES = {
    "malformed": HTTPStatus.BAD_REQUEST,
    "invalid-key": HTTPStatus.UNAUTHORIZED,
    "wrong-role": HTTPStatus.FORBIDDEN,
    "not-found": HTTPStatus.NOT_FOUND,
    "unknown-crop": HTTPStatus.NOT_FOUND,
    "wrong-method": HTTPStatus.METHOD_NOT_ALLOWED,
    "too-slow": HTTPStatus.REQUEST_TIMEOUT,
    "conflict": HTTPStatus.CONFLICT,
    "label-in-use": HTTPStatus.CONFLICT,
    "already-learning": HTTPStatus.CONFLICT,
    "too-large": HTTPStatus.CONTENT_TOO_LARGE,
    "not-a-form": HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    "invalid": HTTPStatus.UNPROCESSABLE_CONTENT,
    "server-fault": HTTPStatus.INTERNAL_SERVER_ERROR,
    "unavailable": HTTPStatus.SERVICE_UNAVAILABLE,
    "busy": HTTPStatus.SERVICE_UNAVAILABLE,
}
GENERAL_KINDS: dict[int, str] = {status: kind for kind, status in reversed(STATUSES.items())}
KINDS: dict[type, str] = {
    errors.RefusalError: "invalid",
    errors.WrongRoleError: "wrong-role",
    errors.AbsentError: "not-found",
    errors.UnknownCropError: "unknown-crop",
    errors.ConflictError: "conflict",
    errors.LabelInUseError: "label-in-use",
    errors.AlreadyLearningError: "already-learning",
    errors.TooLargeError: "too-large",
    errors.UnavailableError: "unavailable",
    errors.BusyError: "busy",
}


class Problem(BaseModel):
    type: str = Field(json_schema_extra={"enum": [URN + kind for kind in STATUSES]})
    title: str
    status: int
    detail: str
    role: Role | None = Field(None, description="With `wrong-role`, the key's own.")
    items: list[Outcome] | None = Field(None, description="For a batch, each image's outcome.")


_SCHEMA = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
del _SCHEMA["$defs"]  # other replies put them among the components
_CONTENT = {"content": {MEDIA_TYPE: {"schema": _SCHEMA}}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. `detail` names the field and the cause.", **_CONTENT},
    503: {"description": "Busy, or the store is unavailable. See `Retry-After`.", **_CONTENT},
}


def problem(
    kind: str, detail: str, headers: Mapping[str, str] | None = None, **extensions: Any
) -> JSONResponse:
    status = STATUSES[kind]
    body = Problem(type=URN + kind, title=status.phrase, status=status, detail=detail, **extensions)
    absent = Problem.model_fields.keys() - body.model_fields_set
    content = body.model_dump(mode="json", exclude=absent)
    return JSONResponse(content, status, headers or HEADERS.get(status), MEDIA_TYPE)


def kind_of(refusal: RefusalError) -> str:
    return next(KINDS[base] for base in type(refusal).__mro__ if base in KINDS)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(_: Request, error: RefusalError) -> JSONResponse:
        role = {"role": error.role} if isinstance(error, errors.WrongRoleError) else {}
        return problem(kind_of(error), str(error), None, **role)

    @app.exception_handler(HTTPException)
    async def malformed(_: Request, error: HTTPException) -> JSONResponse:
        kind = GENERAL_KINDS.get(error.status_code, "malformed")
        return problem(kind, error.detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> JSONResponse:
        return problem("malformed", "the body ended early")

    @app.exception_handler(InternalError)  # PostgreSQL ended the session, or is read-only
    @app.exception_handler(OperationalError)
    async def store_failed(_: Request, error: DBAPIError) -> JSONResponse:
        log.error("The store failed: %s", cause := cause_of(error))
        return problem("unavailable", f"the store is unavailable: {cause}")

    @app.exception_handler(PoolTimeoutError)
    async def store_busy(request: Request, _: PoolTimeoutError) -> JSONResponse:
        return await refused(request, BusyError("calls to the store"))

    @app.exception_handler(IndexDownError)
    async def index_failed(_: Request, error: IndexDownError) -> JSONResponse:
        return problem("unavailable", str(error))
