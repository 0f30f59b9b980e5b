"""What each call takes."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, FiniteFloat, HttpUrl, model_validator

from index.engines.protocol import Filter, Grouping
from index.scoring.search import MAX_TOP_K
from service.api.forms import File, too_many_images
from service.domain import limits
from service.domain.access import Caller
from service.domain.errors import RefusalError
from service.domain.fields import (
    AnyCase,
    Box,
    CropId,
    Expiry,
    Fields,
    Sighting,
    Text,
    Time,
    parse_json,
)
from service.domain.times import to_microseconds
from service.gallery.gallery import Person, Query
from service.ingest.decoding import Upload
from service.store.audit import Action, Wanted
from service.store.selection import Selection
from service.store.standing import StandingQuery

SMALL_IMAGES, SMALL_ITEMS = 8, 4096  # characters


class Pictures(Fields):
    image: list[File] = Field(description="One or more pictures: JPEG, PNG, WebP, BMP or TIFF.")

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        if len(self.image) > limits.IMAGES:
            raise too_many_images(limits.IMAGES)
        return self


class EmbedForm(Pictures):
    box: Box | None = Field(None, description="[x1, y1, x2, y2], if the picture is a whole frame.")


class VerifyForm(Fields):
    image: list[File] = Field(description="Two crops.")

    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if len(self.image) != 2:
            raise ValueError(f"image: send two pictures, not {len(self.image)}")
        return self


class AddForm(Sighting, Pictures):
    items: str | None = Field(
        None, description="A JSON list with an object for each image, overriding the fields above."
    )

    def is_small(self) -> bool:
        """Enough so for `uploads` to run on the event loop."""
        return len(self.image) <= SMALL_IMAGES and len(self.items or "") <= SMALL_ITEMS

    def uploads(self) -> list[Upload | RefusalError]:
        """A fault in one of `items` refuses that image alone."""
        if self.id and len(self.image) > 1:
            raise RefusalError("id: it names one picture; give several their ids in `items`")
        shared = {name: getattr(self, name) for name in Sighting.model_fields}
        uploads: list[Upload | RefusalError] = []
        for file, item in zip(self.image, self._items(), strict=True):
            own = {name: value for name, value in item.items() if value not in (None, "")}
            try:
                uploads.append(Upload(file, Sighting.checked(shared | own)))
            except RefusalError as refusal:
                uploads.append(refusal)
        return uploads

    def _items(self) -> list[dict[str, object]]:
        try:
            items = parse_json(self.items) if self.items else [{}] * len(self.image)
        except ValueError as error:
            raise RefusalError(f"items: {error}") from None
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise RefusalError("items: it must be a JSON list with one object for each image")
        if len(items) != len(self.image):
            raise RefusalError(
                f"items: the list's length is {len(items)}, but the number of images is "
                f"{len(self.image)}; for several boxes, send the frame once for each"
            )
        return items


class Period(Fields):
    since: Time | None = Field(None, description="This time or later, with a zone.")
    until: Time | None = Field(None, description="This time or earlier, with a zone.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since: it is later than until")
        return self


class Paged(Fields):
    cursor: int = Field(0, ge=0, lt=2**63, description="The last page's `next_cursor`.")
    limit: int = Field(100, ge=1, le=limits.PAGE, description="Items on a page.")


class Filters(Period):
    camera: list[Text] = Field([], description="Only these cameras.")
    exclude_camera: list[Text] = Field([], description="None of these cameras.")

    def where(self) -> Filter:
        since, until = (to_microseconds(t) if t else None for t in (self.since, self.until))
        return Filter(frozenset(self.camera), frozenset(self.exclude_camera), since, until)


class Chosen(Filters):
    id: list[CropId] = Field([], max_length=limits.PAGE, description="Only these crops.")
    label: Text | None = Field(None, description="Only crops with exactly this label.")
    track_id: Text | None = Field(None, description="Only this track, on any camera that passes.")

    def selection(self) -> Selection:
        return Selection(self.where(), frozenset(self.id), self.label, self.track_id)


class Listing(Chosen, Paged):
    newest_first: bool = Field(False, description="Start from the crop that was added last.")
    labelled: bool = Field(False, description="Only crops that have a label.")

    def selection(self) -> Selection:
        return replace(super().selection(), labelled=self.labelled)


class Deletion(Chosen):
    blank_is_absent: ClassVar[bool] = False  # a script's unset variable must not widen it
    dry_run: bool = Field(False, description="Only count the crops.")

    @model_validator(mode="after")
    def _narrowed(self) -> Self:
        if not any((self.id, self.label, self.track_id, self.camera, self.since, self.until)):
            raise ValueError("say what to delete: id, label, track_id, camera, since or until")
        return self


class AuditListing(Period, Paged):
    who: Text | None = Field(None, description="Only the key with this name.")
    action: Annotated[Action, AnyCase] | None = Field(None, description="Only this action.")

    def wanted(self) -> Wanted:
        return Wanted(self.who, self.action, self.since, self.until)


class LabelForm(Fields):
    gallery_id: list[CropId] = Field(max_length=limits.PAGE, description="The crops.")
    label: Text | None = Field(None, description="Your name for the person.")
    clear: bool = Field(False, description="Take their labels away instead.")
    whole_tracks: bool = Field(False, description="Also the other crops of their tracks.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.clear == (self.label is not None):
            raise ValueError("label: give either a label or clear=true")
        return self


class Shown(Fields):
    image: list[File] = Field([], description="Pictures of the person.")
    gallery_id: list[CropId] = Field([], description="Stored crops, instead or as well.")
    box: Box | None = Field(None, description="[x1, y1, x2, y2], if the picture is a whole frame.")

    @model_validator(mode="after")
    def _shown(self) -> Self:
        if not (self.image or self.gallery_id):
            raise ValueError("image: send a picture, or a gallery_id")
        if len(self.image) + len(self.gallery_id) > limits.QUERY_IMAGES:
            raise too_many_images(limits.QUERY_IMAGES)
        if self.box and not self.image:
            raise ValueError("box: it applies to an image, not to a gallery_id")
        return self

    def person(self) -> Person:
        return Person(self.image, self.box, self.gallery_id)


class ExplainForm(Shown):
    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if (count := len(self.image) + len(self.gallery_id)) != 2:
            raise ValueError(f"image: send two pictures or gallery ids in all, not {count}")
        return self


class QueryForm(Filters, Shown):
    camera_id: Text | None = Field(None, description="The camera that took `image`. Not a filter.")
    top_k: int = Field(10, ge=1, le=MAX_TOP_K, description="The most matches to return.")
    rerank: bool = Field(False, description="Use the matches' own neighbours to order them.")
    min_score: FiniteFloat | None = Field(
        None, le=1, description="Leave out matches that score less."
    )
    group_by: Annotated[Grouping, AnyCase] | None = Field(
        None, description="Return only the best crop of each track, or of each camera."
    )

    def query(self) -> Query:
        return Query(
            self.person(),
            self.camera_id,
            self.where(),
            self.top_k,
            self.rerank,
            self.min_score,
            self.group_by,
        )


class StandingForm(Shown):
    expires: Expiry = Field(description="A length of time, such as 8h, or a time with a zone.")
    name: Text | None = Field(None, description="What its events call it.")
    webhook: Text | None = Field(None, description="The webhook's name, if there are several.")
    camera: list[Text] = Field([], description="Only these cameras.")
    exclude_camera: list[Text] = Field([], description="None of these cameras.")
    min_score: FiniteFloat | None = Field(
        None, le=1, description="A match must also score this much."
    )

    def query(self, by: Caller) -> StandingQuery:
        given = {name: value for name, value in self if name in StandingQuery.model_fields}
        return StandingQuery(id=uuid.uuid4().hex, who=by.name, created=datetime.now(UTC), **given)


def _with_scheme(value: object) -> object:
    if not str(value).strip().lower().startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return value


class WebhookForm(Fields):
    name: CropId = Field(description="What standing queries call it.")
    url: Annotated[HttpUrl, BeforeValidator(_with_scheme)] = Field(
        description="Events are posted here."
    )
