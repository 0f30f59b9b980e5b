"""The fields of the calls that search and compare."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from index.engines.protocol import Grouping
from index.scoring.clothing import PARTS
from index.scoring.search import MAX_TOP_K, Wanted
from index.scoring.verdict import Verdict
from service.api.forms import File
from service.api.requests.common import BOX, Filters, Pictures, Seen, Shown
from service.domain import limits
from service.domain.fields import AnyCase, Box, CropId, Fields, Text
from service.domain.matches import VerdictName
from service.search.query import Query


class EmbedForm(Pictures):
    box: Box | None = Field(None, description=BOX)


class VerifyForm(Fields):
    image: list[File] = Field(description="Two crops.")

    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if len(self.image) != 2:
            raise ValueError(f"image: send two pictures, not {len(self.image)}")
        return self


class ExplainForm(Shown):
    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if (count := len(self.image) + len(self.gallery_id)) != 2:
            raise ValueError(f"image: send two pictures or gallery ids in all, not {count}")
        return self


class DetectForm(Fields):
    image: File = Field(description="A whole frame.")


class ExportNote(Fields):
    gallery_id: list[CropId] = Field(max_length=limits.PAGE, description="The crops in the file.")


class QueryForm(Filters, Seen):
    case: Text | None = Field(None, description="A case's id: search with what it holds.")
    upper: Annotated[Text, AnyCase] | None = Field(None, description="The top's colour.")
    lower: Annotated[Text, AnyCase] | None = Field(None, description="That of the legs' clothing.")
    top_k: int = Field(10, ge=1, le=MAX_TOP_K, description="The most matches to return.")
    rerank: bool = Field(False, description="Use the matches' own neighbours to order them.")
    verdict: Annotated[VerdictName, AnyCase] | None = Field(
        None, description="The least verdict to return."
    )
    min_score: FiniteFloat | None = Field(
        None, le=1, description="Leave out matches that score less."
    )
    group_by: Annotated[Grouping, AnyCase] | None = Field(
        None, description="Return only the best crop of each track, or of each camera."
    )

    def names_someone(self) -> bool:
        return super().names_someone() or bool(self.case or self.upper or self.lower)

    def query(self) -> Query:
        least = Verdict[self.verdict or "unlikely"]
        wanted = Wanted(self.top_k, self.where(), self.rerank, self.group_by, least)
        colours = self.model_dump(include=set(PARTS), exclude_none=True)
        return Query(self.person(), wanted, self.min_score, colours)


class RouteForm(QueryForm):
    top_k: int = Field(100, ge=1, le=MAX_TOP_K, description="The most sightings to return.")
    verdict: Annotated[VerdictName, AnyCase] | None = Field(
        None, description="The least verdict to return. Default: `possible`."
    )
    group_by: Annotated[Literal["track"], AnyCase] = Field("track", description="Always so.")
