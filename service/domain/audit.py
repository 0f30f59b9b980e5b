"""An entry of the audit trail: who did what, and when."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, computed_field

from service.domain.access import Caller

Action = Literal[
    "search",
    "route",
    "export",
    "explain",
    "verify",
    "list",
    "view",
    "label",
    "tell_apart",
    "update",
    "shift_times",
    "delete",
    "expire",
    "backup",
    "adapt",
    "drop_metric",
    "change_model",
    "set_retention",
    "set_camera",
    "read_audit",
    "create_key",
    "revoke_key",
    "set_webhook",
    "remove_webhook",
    "test_webhook",
    "start_standing_query",
    "end_standing_query",
    "send_event",
    "acknowledge_alert",
    "open_case",
    "change_case",
    "mark",
    "report",
    "delete_case",
]
NAMED_CAMERAS = 5  # in an entry's summary


class Entry(BaseModel):
    time: datetime
    who: str = Field(description="The key's name.")
    address: str | None
    request_id: str | None
    action: Action
    details: dict[str, Any]

    @classmethod
    def of(cls, by: Caller, action: Action, /, **details: Any) -> Self:
        return cls(
            time=datetime.now(UTC),
            who=by.name,
            address=by.address,
            request_id=by.request_id,
            action=action,
            details=details,
        )

    @computed_field(description="The crops that it concerns, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str | None:
        details = self.details
        if "first" not in details:
            return None
        words = f"{details['count']:,} crop{'s' * (details['count'] != 1)}"
        if cameras := details["cameras"]:
            more = len(cameras) - NAMED_CAMERAS
            words += f" from {', '.join(cameras[:NAMED_CAMERAS])}" + f" and {more} more" * (
                more > 0
            )
        times = {details[end][:16].replace("T", " "): end for end in ("first", "last")}
        return f"{words}, {' to '.join(times)} UTC"


def extent(crops: Iterable[tuple[str | None, datetime]]) -> dict[str, Any]:
    """How many crops an entry concerns, from which cameras and when. It outlasts their ids."""
    if not (seen := list(crops)):
        return {"count": 0}
    times = [time for _, time in seen]
    cameras = sorted({camera for camera, _ in seen if camera})
    first, last = min(times).isoformat(), max(times).isoformat()
    return {"count": len(seen), "cameras": cameras, "first": first, "last": last}
