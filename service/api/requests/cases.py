"""The fields of the calls for cases."""

from typing import Annotated, Literal

from pydantic import Field

from service.api.requests.common import Seen
from service.domain import limits
from service.domain.fields import AnyCase, CropId, Fields, Length, Notes, Text, Zone

HOLD = f"How long from its opening it holds crops back from retention: up to {limits.HOLD_DAYS}d."


class CaseForm(Seen):
    name: Text = Field(description="Such as an incident's number.")
    notes: Notes | None = Field(None, description="They appear in the report.")
    hold: Length | None = Field(None, description=f"{HOLD} Default: 90d.")

    def names_someone(self) -> bool:
        """A case may begin with no picture, as a search by clothing does."""
        return True


class CaseChange(Fields):
    name: Text | None = Field(None, description="A new name.")
    notes: Notes | None = Field(None, description="New notes. A space takes them away.")
    hold: Length | None = Field(None, description=HOLD)
    closed: bool | None = Field(None, description="Close it, or open it again.")


class MarkForm(Fields):
    gallery_id: list[CropId] = Field(max_length=limits.PAGE, description="A crop of each sighting.")
    mark: Annotated[Literal["right", "wrong", "none"], AnyCase] = Field(
        description="Whether it shows the person. `none` takes a mark off."
    )


class CaseListing(Fields):
    limit: int = Field(100, ge=1, le=limits.PAGE, description="The most cases to give.")


class ReportOptions(Fields):
    timezone: Zone | None = Field(None, description="Such as Europe/Paris. Default: the server's.")
