"""What is known about a crop, as the store and the API both see it."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, computed_field

from service.domain.errors import RefusalError


class Record(BaseModel):
    id: str
    camera_id: str | None
    timestamp: datetime
    track_id: str | None
    label: str | None
    metadata: dict[str, Any]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def image_url(self) -> str:
        return f"/gallery/{quote(self.id, safe='')}/image"


Score = Annotated[float, Field(description="1 for the same picture, about 0 for a stranger.")]
Verdict = Annotated[bool | None, Field(description="Null from a model that is not calibrated.")]


class Comparison(BaseModel):
    score: Score
    is_match: Verdict
    model: str


class Span(BaseModel):
    """The crops of one track that pass a query's filters."""

    crops: int
    first: datetime
    last: datetime


class Match(Record):
    rank: int = Field(description="1 for the best.")
    score: Score
    is_match: Verdict
    span: Span | None = Field(description="With `group_by=track`, what this match stands for.")


class Outcome(BaseModel):
    """What became of one picture that was sent to the gallery."""

    id: str | None = Field(description="For a duplicate, the id of the record that was there.")
    status: Literal["created", "duplicate", "rejected"]
    error: str | None = None

    @classmethod
    def of(cls, result: "Outcome | RefusalError") -> "Outcome":
        if isinstance(result, RefusalError):
            return cls(id=None, status="rejected", error=str(result))
        return result
