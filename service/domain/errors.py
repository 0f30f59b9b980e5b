"""Failures that a user can mend. Their text names the cause."""

from collections.abc import Sequence
from http import HTTPStatus


class ServiceError(Exception):
    """A command can't go on."""


class RefusalError(ServiceError):
    """A request, or one picture of it, is turned down."""

    def __init__(self, detail: str, status: int = HTTPStatus.UNPROCESSABLE_ENTITY) -> None:
        super().__init__(detail)
        self.status = status
        self.extensions: dict[str, str] = {}  # more members of its problem details


class WrongRoleError(RefusalError):
    def __init__(self, role: str, needed: Sequence[str]) -> None:
        detail = f"Authorization: this key's role is {role}; the call needs {' or '.join(needed)}"
        super().__init__(detail, HTTPStatus.FORBIDDEN)
        self.extensions = {"role": role}


class BusyError(RefusalError):
    def __init__(self, what: str) -> None:
        detail = f"too many {what} are waiting; try again shortly"
        super().__init__(detail, HTTPStatus.SERVICE_UNAVAILABLE)


class UnknownCropError(RefusalError):
    def __init__(self, crop_id: str) -> None:
        super().__init__(f"no crop has the id {crop_id[:200]!r}", HTTPStatus.NOT_FOUND)
