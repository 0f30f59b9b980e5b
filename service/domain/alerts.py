"""A standing query, and the alerts that it raises."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from service.domain.crops import Record
from service.domain.matches import Judged

LIVE = timedelta(hours=1)  # A crop that is older than this when it arrives is old footage.


class Alerting(Judged, Record):
    """The crop that raised an alert."""


class StandingQuery(BaseModel):
    id: str
    name: str | None
    who: str = Field(description="The name of the key that registered it.")
    created: datetime
    expires: datetime
    webhook: str | None
    gallery_id: list[str]
    camera: list[str]
    exclude_camera: list[str]
    min_score: float | None
    camera_id: str | None = None
    verdict: Literal["sure", "possible"] = Field("sure", description="The least that alerts.")
    cooldown_seconds: float = 0
    old_footage: bool = True

    @computed_field  # type: ignore[prop-decorator]
    @property
    def image_url(self) -> str:
        return f"/standing-queries/{self.id}/image"

    def covers(self, camera: str | None) -> bool:
        return (not self.camera or camera in self.camera) and camera not in self.exclude_camera


class Named(BaseModel):
    id: str
    name: str | None


class Alert(BaseModel):
    id: str
    time: datetime = Field(description="When it was raised.")
    standing_query: Named
    query_image_url: str | None = Field(description="Null once the standing query has ended.")
    match: Alerting
    acknowledged: datetime | None
    acknowledged_by: str | None
