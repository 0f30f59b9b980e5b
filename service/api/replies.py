"""What each call returns."""

from importlib.metadata import version
from typing import Any, Self

from pydantic import BaseModel, Field

from service.domain.access import Caller, Role
from service.domain.crops import Match, Outcome, Record
from service.domain.keys import Key
from service.gallery.gallery import Gallery
from service.search.reembedding import Progress
from service.store.audit import Entry
from service.store.outbox import Deliveries
from service.store.standing import StandingQuery
from service.store.webhooks import Webhook

VERSION = version("passerby")
BULKY = ("fingerprints", "ranges")  # parts of a manifest that are of no use to a client


class Added(BaseModel):
    items: list[Outcome] = Field(description="One for each image, in the order sent.")


class Page(BaseModel):
    items: list[Record] = Field(description="In the order they were added.")
    next_cursor: str | None = Field(description="Null on the last page.")


class AuditPage(BaseModel):
    items: list[Entry] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Null on the last page.")


class Keys(BaseModel):
    items: list[Key]


class Standing(StandingQuery):
    events: Deliveries


class StandingList(BaseModel):
    items: list[Standing]


class WebhookList(BaseModel):
    items: list[Webhook]


class Deleted(BaseModel):
    deleted: int
    matched: int = Field(description="How many crops passed the filters, in a dry run too.")


class Labelled(BaseModel):
    labelled: int


class Found(BaseModel):
    matches: list[Match] = Field(description="Best first.")
    model: str
    timings_ms: dict[str, float]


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
    key: Holder = Field(description="The one that made this call.")
    manifest: dict[str, Any]

    @classmethod
    def of(cls, gallery: Gallery, caller: Caller) -> Self:
        retention = gallery.janitor.retention
        engine, counts = gallery.engine, gallery.store.counts_by_camera()
        cameras = {camera: count for camera, count in counts.items() if camera is not None}
        return cls(
            version=VERSION,
            model=gallery.manifest.title,
            device=engine.embedder.device,
            device_reason=engine.reason,
            precision=engine.embedder.precision,
            engine=engine.index.engine,
            store=gallery.store.engine,
            counts=Counts(crops=sum(counts.values()), cameras=cameras),
            retention_seconds=retention.total_seconds() if retention else None,
            embedding_again=gallery.renewal.progress,
            key=Holder(name=caller.name, role=caller.role),
            manifest={k: v for k, v in vars(gallery.manifest).items() if k not in BULKY},
        )
