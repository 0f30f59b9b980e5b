"""What each call returns."""

from importlib.metadata import version
from typing import Any, Self

from pydantic import BaseModel, Field

from service.api.backend import Backend
from service.domain.access import Caller, Role
from service.domain.alerts import Alert, Named, StandingQuery
from service.domain.audit import Entry
from service.domain.cases import Case
from service.domain.crops import Outcome, Record
from service.domain.keys import Key
from service.domain.matches import Match
from service.search.clothing import offered_colours
from service.search.served import Progress
from service.store.outbox import Deliveries
from service.store.webhooks import Webhook

VERSION = version("passerby")
BULKY = ("fingerprints", "ranges", "colours")  # parts of a manifest that are of no use to a client
PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}, "image/png": {}}}}


def if_any(description: str) -> Any:
    """A field that a reply has only when there is something to say."""
    return Field(None, exclude_if=lambda value: value in (None, []), description=description)


class Added(BaseModel):
    items: list[Outcome] = Field(description="One for each image, in the order sent.")


class Page(BaseModel):
    items: list[Record]
    next_cursor: str | None = Field(description="Null on the last page.")
    total: int | None = if_any("With `count`, how many crops pass the filters.")
    as_of: int | None = if_any("Give it to a later call to leave out crops that come after now.")


class AuditPage(BaseModel):
    items: list[Entry] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Null on the last page.")


class Keys(BaseModel):
    items: list[Key]


class Standing(StandingQuery):
    events: Deliveries
    old_matches: int = Field(description="Matches in old footage, which raised no alert.")


class StandingList(BaseModel):
    items: list[Standing]
    false_alerts: dict[str, float] | None = Field(
        description="By verdict, those to expect of one standing query for 10,000 passers-by."
    )


class AlertList(BaseModel):
    items: list[Alert]
    waiting: int = Field(description="How many in all have not been acknowledged.")


class Acknowledged(BaseModel):
    acknowledged: int


class Tested(BaseModel):
    delivered: bool
    error: str | None


class WebhookList(BaseModel):
    items: list[Webhook]


class Deleted(BaseModel):
    deleted: int
    matched: int = Field(description="How many crops passed the filters, in a dry run too.")
    standing_queries: list[Named] | None = if_any("Those that still hold these people's pictures.")
    ended_standing_queries: list[Named] | None = if_any("Those that had no other picture.")


class Shifted(BaseModel):
    shifted: int
    matched: int = Field(description="How many crops passed the filters, in a dry run too.")


class Labelled(BaseModel):
    labelled: int


class Found(BaseModel):
    matches: list[Match] = Field(description="Best first.")
    model: str
    timings_ms: dict[str, float]


class Route(BaseModel):
    sightings: list[Match] = Field(description="One for each track, in order of time.")
    model: str
    timings_ms: dict[str, float]


class CaseList(BaseModel):
    items: list[Case]


class Camera(BaseModel):
    name: str
    crops: int
    playback: str | None


class CameraList(BaseModel):
    items: list[Camera]


class CameraLink(BaseModel):
    """People go from one camera to the other, and the middle 80% take this many seconds."""

    source: str
    target: str
    matches: int = Field(description="How many pairs of tracks show it.")
    shortest: float
    usual: float
    longest: float


class CameraLinks(BaseModel):
    items: list[CameraLink]


class Answered(BaseModel):
    label: str | None = Field(description="That both tracks now have, if they are one person.")


class Embedded(BaseModel):
    vectors: list[list[float]] = Field(description="One of unit length for each image, in order.")
    model: str


class Health(BaseModel):
    status: str


class Counts(BaseModel):
    crops: int
    cameras: dict[str, int]


class Holder(BaseModel):
    name: str
    role: Role


class Info(BaseModel):
    version: str
    model: str
    device: str
    device_reason: str
    precision: str
    engine: str
    store: str = Field(description="sqlite or postgresql.")
    counts: Counts
    retention_seconds: float | None
    embedding_again: Progress | None = Field(description="Set after a change of model, until done.")
    next_model: str | None = Field(description="The model that will serve once that is done.")
    colours: dict[str, list[str]] = Field(description="Those of `upper` and `lower` that work.")
    detector: str | None = Field(description="Set if `POST /detect` works.")
    key: Holder = Field(description="The one that made this call.")
    manifest: dict[str, Any]

    @classmethod
    def of(cls, backend: Backend, caller: Caller) -> Self:
        model, successor = backend.models.current, backend.models.successor
        engine, retention = model.engine, backend.retention.age
        return cls(
            version=VERSION,
            model=model.manifest.title,
            device=engine.embedder.device,
            device_reason=engine.reason,
            precision=engine.embedder.precision,
            engine=engine.index.engine,
            store=backend.database.engine.name,
            counts=Counts(crops=backend.cameras.total(), cameras=backend.cameras.counts()),
            retention_seconds=retention.total_seconds() if retention else None,
            embedding_again=backend.models.progress,
            next_model=successor.manifest.title if successor else None,
            colours=offered_colours(model.manifest),
            detector=backend.finder.name if backend.finder else None,
            key=Holder(name=caller.name, role=caller.role),
            manifest={k: v for k, v in vars(model.manifest).items() if k not in BULKY},
        )
