"""A case: the sightings of one person that operators have confirmed or ruled out."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from service.domain.crops import Record
from service.domain.tracks import Span


class Case(BaseModel):
    id: str
    name: str
    notes: str | None
    who: str = Field(description="The name of the key that opened it.")
    created: datetime
    closed: datetime | None
    holds_until: datetime = Field(description="Until then, retention spares its confirmed tracks.")
    image_url: str | None = Field(description="Its own picture, or else its first confirmed crop.")
    right: int = Field(description="How many sightings are confirmed.")
    wrong: int
    deleted: int = Field(description="How many confirmed sightings have since been deleted.")


class Marked(BaseModel):
    mark: Literal["right", "wrong"]
    who: str
    time: datetime = Field(description="When it was marked.")
    record: Record | None = Field(description="Null once its crop has been deleted.")
    span: Span | None = Field(description="Of its track.")
    playback_url: str | None
    deleted: datetime | None
    deleted_by: str | None = Field(description="A key's name, or `server` for retention.")


class WholeCase(Case):
    sightings: list[Marked] = Field(description="In order of time, with the deleted ones last.")
