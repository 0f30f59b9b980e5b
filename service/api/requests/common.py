"""Groups of fields that several calls take."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from index.engines.protocol import Filter
from model.runtime.formats import FORMAT_NAMES
from service.api.forms import File, too_many_images
from service.domain import limits
from service.domain.fields import Box, CropId, Fields, Text, Time
from service.domain.times import to_microseconds
from service.inference.describer import shown
from service.search.query import Person

BOX = "[x1, y1, x2, y2], if the picture is a whole frame."


class Pictures(Fields):
    image: list[File] = Field(description=f"One or more pictures: {FORMAT_NAMES}.")

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        if len(self.image) > limits.IMAGES:
            raise too_many_images(limits.IMAGES)
        return self


class Period(Fields):
    since: Time | None = Field(None, description="This time or later, with a zone.")
    until: Time | None = Field(None, description="This time or earlier, with a zone.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since: it is later than until")
        return self


class Filters(Period):
    camera: list[Text] = Field([], description="Only these cameras.")
    exclude_camera: list[Text] = Field([], description="None of these cameras.")

    def where(self) -> Filter:
        since, until = (to_microseconds(t) if t else None for t in (self.since, self.until))
        return Filter(frozenset(self.camera), frozenset(self.exclude_camera), since, until)


class Shown(Fields):
    """A person, by pictures of them."""

    image: list[File] = Field([], description="Pictures of the person.")
    gallery_id: list[CropId] = Field([], description="Stored crops, instead or as well.")
    box: Box | None = Field(None, description=BOX)
    camera_id: Text | None = Field(None, description="The camera that took `image`. Not a filter.")

    @model_validator(mode="after")
    def _shown(self) -> Self:
        if not self.names_someone():
            raise ValueError("image: send a picture, or a gallery_id")
        if len(self.image) + len(self.gallery_id) > limits.QUERY_IMAGES:
            raise too_many_images(limits.QUERY_IMAGES)
        if self.box and not self.image:
            raise ValueError("box: it applies to an image, not to a gallery_id")
        return self

    def names_someone(self) -> bool:
        return bool(self.image or self.gallery_id)

    def person(self) -> Person:
        return Person(shown(self.image, self.box), self.gallery_id, self.camera_id)


class Seen(Shown):
    """A person, with when the pictures of them were taken."""

    timestamp: Time | None = Field(
        None, description="When it was taken. With `camera_id`, travel times weigh the matches."
    )

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if self.timestamp and not self.camera_id:
            raise ValueError("timestamp: give the picture's camera_id too; to filter, give since")
        return self

    def person(self) -> Person:
        time = to_microseconds(self.timestamp) if self.timestamp else None
        return replace(super().person(), time=time)
