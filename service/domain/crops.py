"""A crop: one picture of one person, and what is known about it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, computed_field

from service.domain.errors import RefusalError
from service.domain.times import to_microseconds

Updatable = Literal["label", "track_id", "metadata"]


class Record(BaseModel):
    id: str
    camera_id: str | None
    timestamp: datetime
    track_id: str | None = Field(description="The tracker's id, as it was sent.")
    track: int = Field(description="The key of its track, which is the gallery's own.")
    label: str | None
    box: list[int | float] | None = Field(description="[x1, y1, x2, y2] in its frame's pixels.")
    metadata: dict[str, Any]

    @property
    def time(self) -> int:
        return to_microseconds(self.timestamp)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def image_url(self) -> str:
        return f"/gallery/{quote(self.id, safe='')}/image"


@dataclass(frozen=True)
class StoredImage:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class NewCrop:
    id: str
    digest: bytes  # of its pixels
    image: StoredImage
    time: int  # microseconds since 1970
    time_stated: bool = True  # or else it is a guess, such as the time of arrival
    camera_id: str | None = None
    track_id: str | None = None
    label: str | None = None
    box: list[float] | None = None
    metadata: dict[str, Any] | None = None

    @property
    def sent_time(self) -> int | None:
        return self.time if self.time_stated else None


class Outcome(BaseModel):
    """What became of one picture that was sent to the gallery."""

    id: str | None = Field(description="For a duplicate, the id of the record that was there.")
    status: Literal["created", "duplicate", "updated", "rejected"]
    error: str | None = None
    differs: list[Updatable] = Field(
        [],
        exclude_if=lambda fields: not fields,
        description="What a duplicate has otherwise than the record. `update` applies it.",
    )

    @classmethod
    def of(cls, result: Outcome | RefusalError) -> Outcome:
        if isinstance(result, RefusalError):
            return cls(id=None, status="rejected", error=str(result))
        return result
