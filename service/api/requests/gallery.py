"""The fields of the calls that add, list and correct crops."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import to_json

from service.api.requests.common import Filters, Pictures
from service.domain import limits
from service.domain.errors import RefusalError, TooLargeError
from service.domain.fields import AnyCase, CropId, Fields, Shift, Sighting, Text, parse_json
from service.ingest.decoding import Upload
from service.store.selection import Selection

Key = Annotated[int, Field(ge=0, lt=2**63)]
TOO_LONG = f"over the limit of {limits.FIELD_BYTES // 1024} KiB for each image"


class AddForm(Sighting, Pictures):
    items: str | None = Field(
        None, description="A JSON list with an object for each image, overriding the fields above."
    )
    update: bool = Field(False, description="Apply a duplicate's label, track and metadata.")

    def uploads(self) -> list[Upload | RefusalError]:
        """A fault in one of `items` refuses that image alone."""
        if self.id and len(self.image) > 1:
            raise RefusalError("id: it names one picture; give several their ids in `items`")
        shared = {name: getattr(self, name) for name in Sighting.model_fields}
        uploads: list[Upload | RefusalError] = []
        for file, item in zip(self.image, self._items(), strict=True):
            try:
                if len(to_json(item)) > limits.FIELD_BYTES:
                    raise TooLargeError(f"items: {TOO_LONG}")
                own = {name: value for name, value in item.items() if value not in (None, "")}
                uploads.append(Upload(file, Sighting.checked(shared | own)))
            except RefusalError as refusal:
                uploads.append(refusal)
        return uploads

    def _items(self) -> list[dict[str, object]]:
        if len(self.items or "") > limits.FIELD_BYTES * len(self.image):
            raise TooLargeError(f"items: {TOO_LONG}")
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


class Chosen(Filters):
    id: list[CropId] = Field([], max_length=limits.PAGE, description="Only these crops.")
    label: Text | None = Field(None, description="Only crops with this label, in any letter case.")
    track_id: Text | None = Field(None, description="Only tracks with this tracker's id.")
    track: Key | None = Field(None, description="Only the track with this key.")
    as_of: Key | None = Field(None, description="Only crops that a listing with this `as_of` had.")

    def selection(self) -> Selection:
        ids = frozenset(self.id)
        return Selection(
            self.where(), ids, self.label, self.track_id, self.track, False, self.as_of
        )


class Listing(Chosen):
    cursor: str | None = Field(
        None, pattern=r"^(-?[0-9]{1,18}_)?[0-9]{1,18}$", description="The last `next_cursor`."
    )
    limit: int = Field(100, ge=1, le=limits.PAGE, description="Items on a page.")
    order: Annotated[Literal["added", "time"], AnyCase] = Field(
        "added", description="By when each crop was added, or by its timestamp."
    )
    newest_first: bool = Field(False, description="Start from the last crop in that order.")
    labelled: bool = Field(False, description="Only crops that have a label.")
    count: bool = Field(False, description="Also give `total` and `as_of`.")

    def selection(self) -> Selection:
        return replace(super().selection(), labelled=self.labelled)


class Deletion(Chosen):
    blank_is_absent: ClassVar[bool] = False  # a script's unset variable must not widen it
    dry_run: bool = Field(False, description="Only count the crops.")

    @model_validator(mode="after")
    def _narrowed(self) -> Self:
        given = (
            self.id,
            self.label,
            self.track_id,
            self.track,
            self.camera,
            self.since,
            self.until,
        )
        if not any(given):
            raise ValueError(
                "say what to delete: id, label, track, track_id, camera, since or until"
            )
        return self


class ShiftForm(Filters):
    blank_is_absent: ClassVar[bool] = False
    camera: list[Text] = Field(description="The cameras whose clock was wrong.")
    by: Shift = Field(description="What to add to each time, such as 1h or -90s.")
    dry_run: bool = Field(False, description="Only count the crops.")


class LabelForm(Fields):
    gallery_id: list[CropId] = Field(max_length=limits.PAGE, description="The crops.")
    label: Text | None = Field(None, description="Your name for the person.")
    clear: bool = Field(False, description="Take their labels away instead.")
    whole_tracks: bool = Field(False, description="Also the other crops of their tracks.")
    replace: bool = Field(True, description="If false, a crop with another label gives a 409.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.clear == (self.label is not None):
            raise ValueError("label: give either a label or clear=true")
        return self
