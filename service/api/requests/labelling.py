"""The fields of the calls that gather labels."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from service.domain.fields import CropId, Fields


class PairListing(Fields):
    limit: int = Field(20, ge=1, le=100, description="The most pairs to give.")


class AnswerForm(Fields):
    gallery_id: list[CropId] = Field(description="The two crops.")
    same: bool = Field(description="Whether they show one person.")

    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if len(self.gallery_id) != 2 or len(set(self.gallery_id)) != 2:
            raise ValueError("gallery_id: give two different crops")
        return self


class TableForm(Fields):
    blank_is_absent: ClassVar[bool] = False  # an empty file is not a missing field
    table: str = Field(description="A CSV file with the columns `label`, and `id` or `file`.")
    whole_tracks: bool = Field(False, description="Also label the other crops of their tracks.")
    replace: bool = Field(True, description="If false, a crop with another label gives a 409.")
