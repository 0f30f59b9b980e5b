"""Failures that a user can mend. Their text names the cause."""

from collections.abc import Sequence
from typing import Self


class ServiceError(Exception):
    """A command can't go on."""


class RefusalError(ServiceError):
    """A request, or one picture of it, is turned down: as invalid, unless a subclass says why."""

    def about(self, subject: str = "") -> Self:
        """A copy that names its subject, and has no traceback to keep a picture in memory."""
        copy = type(self).__new__(type(self))
        copy.args = (f"{subject}: {self}" if subject else str(self),)
        return copy


class AbsentError(RefusalError):
    """What it asks for is not there."""


class NotFoundError(AbsentError):
    def __init__(self, kind: str, by: str, name: str) -> None:
        super().__init__(f"no {kind} has the {by} {name[:200]!r}")


class UnknownCropError(NotFoundError):
    def __init__(self, crop_id: str) -> None:
        super().__init__("crop", "id", crop_id)


class ConflictError(RefusalError):
    """It clashes with what is there."""


class LabelInUseError(ConflictError):
    """It would replace a label, and was told not to."""


class AlreadyLearningError(ConflictError):
    def __init__(self) -> None:
        super().__init__("the metric is being changed already")


class TooLargeError(RefusalError):
    """It is past a limit of size or number."""


class UnavailableError(RefusalError):
    """It may succeed later."""


class BusyError(UnavailableError):
    def __init__(self, what: str) -> None:
        super().__init__(f"too many {what} are waiting; try again shortly")


class ModelChangedError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("the gallery has just changed its model; try again shortly")


class WrongRoleError(RefusalError):
    def __init__(self, role: str, needed: Sequence[str]) -> None:
        needs = " or ".join(needed)
        super().__init__(f"Authorization: this key's role is {role}; the call needs {needs}")
        self.role = role
