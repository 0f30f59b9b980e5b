"""What each call takes."""

from typing import Self

from pydantic import Field, FiniteFloat, ValidationError, model_validator

from index.protocol import Filter
from index.search import MAX_TOP_K
from service import limits
from service.api.forms import File, too_many_images
from service.errors import RefusalError
from service.fields import Box, CropId, Fields, Sighting, Text, Time, parse_json
from service.gallery.gallery import Query
from service.gallery.intake import Upload
from service.records import to_microseconds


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

    def uploads(self) -> list[Upload | RefusalError]:
        """A fault in one of `items` refuses that image alone."""
        if self.id and len(self.image) > 1:
            raise RefusalError("id: it names one picture; give several their ids in `items`")
        shared = {name: getattr(self, name) for name in Sighting.model_fields}
        uploads: list[Upload | RefusalError] = []
        for file, item in zip(self.image, self._items(), strict=True):
            own = {name: value for name, value in item.items() if value not in (None, "")}
            try:
                uploads.append(Upload(file, Sighting.model_validate(shared | own)))
            except ValidationError as error:
                uploads.append(RefusalError(Sighting.explain(error)))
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


class Filters(Fields):
    camera: list[Text] = Field([], description="Only these cameras.")
    exclude_camera: list[Text] = Field([], description="None of these cameras.")
    since: Time | None = Field(None, description="This time or later, with a zone.")
    until: Time | None = Field(None, description="This time or earlier, with a zone.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since: it is later than until")
        return self

    def where(self) -> Filter:
        since, until = (to_microseconds(t) if t else None for t in (self.since, self.until))
        return Filter(frozenset(self.camera), frozenset(self.exclude_camera), since, until)


class Listing(Filters):
    cursor: int = Field(0, ge=0, lt=2**63, description="The last page's `next_cursor`.")
    limit: int = Field(100, ge=1, le=limits.PAGE, description="Records on a page.")


class Person(Fields):
    image: list[File] = Field([], description="Pictures of one person, which are combined.")
    gallery_id: list[CropId] = Field([], description="Stored crops of that person, likewise.")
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


class QueryForm(Filters, Person):
    top_k: int = Field(10, ge=1, le=MAX_TOP_K, description="The most matches to return.")
    rerank: bool = Field(False, description="Use the matches' own neighbours to order them.")
    min_score: FiniteFloat | None = Field(None, description="Leave out matches that score less.")

    def query(self) -> Query:
        return Query(
            files=self.image,
            box=self.box,
            gallery_ids=self.gallery_id,
            where=self.where(),
            top_k=self.top_k,
            rerank=self.rerank,
            min_score=self.min_score,
        )
