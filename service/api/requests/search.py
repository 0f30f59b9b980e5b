"""The fields of the calls that search and compare."""

from typing import Annotated, Self

from pydantic import Field, FiniteFloat, model_validator

from index.engines.protocol import Grouping
from index.scoring.search import MAX_TOP_K, Wanted
from index.scoring.verdict import Verdict
from service.api.forms import File
from service.api.requests.common import BOX, Filters, Pictures, Shown
from service.domain.fields import AnyCase, Box, Fields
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


class QueryForm(Filters, Shown):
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

    def query(self) -> Query:
        least = Verdict[self.verdict or "unlikely"]
        wanted = Wanted(self.top_k, self.where(), self.rerank, self.group_by, least)
        return Query(self.person(), wanted, self.min_score)
