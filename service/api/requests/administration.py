"""The fields of an administrator's calls."""

from typing import Annotated

from pydantic import AfterValidator, Field

from service.api.requests.common import Period
from service.domain import limits
from service.domain.audit import Action
from service.domain.fields import AnyCase, Fields, Text
from service.domain.playback import check_template
from service.store.audit import Wanted


class AuditListing(Period):
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,18}$", description="The last page's `next_cursor`."
    )
    limit: int = Field(100, ge=1, le=limits.PAGE, description="Items on a page.")
    who: Text | None = Field(None, description="Only the key with this name.")
    action: Annotated[Action, AnyCase] | None = Field(None, description="Only this action.")

    def wanted(self) -> Wanted:
        return Wanted(self.who, self.action, self.since, self.until)


class CameraForm(Fields):
    name: Text = Field(description="The camera, as its crops' `camera_id` names it.")
    playback: (
        Annotated[str, Field(max_length=2000, pattern=r"^[!-~]+$"), AfterValidator(check_template)]
        | None
    ) = Field(None, description="Such as https://nvr.lan/play?camera={camera}&start={unix-10}.")
