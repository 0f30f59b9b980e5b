"""The fields of an administrator's calls."""

from typing import Annotated

from pydantic import Field

from service.api.requests.common import Period
from service.domain import limits
from service.domain.audit import Action
from service.domain.fields import AnyCase, Text
from service.store.audit import Wanted


class AuditListing(Period):
    cursor: int = Field(0, ge=0, lt=2**63, description="The last page's `next_cursor`.")
    limit: int = Field(100, ge=1, le=limits.PAGE, description="Items on a page.")
    who: Text | None = Field(None, description="Only the key with this name.")
    action: Annotated[Action, AnyCase] | None = Field(None, description="Only this action.")

    def wanted(self) -> Wanted:
        return Wanted(self.who, self.action, self.since, self.until)
