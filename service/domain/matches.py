"""What a search or a comparison says of a crop."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, computed_field

from index.scoring.verdict import Verdict
from service.domain.crops import Record
from service.domain.tracks import Span

VerdictName = Literal["sure", "possible", "unlikely"]


def verdict_name(verdict: int | None) -> VerdictName | None:
    return None if verdict is None else Verdict(verdict).name  # type: ignore[return-value]


class Judged(BaseModel):
    score: Annotated[float, Field(description="1 for the same picture, about 0 for a stranger.")]
    verdict: VerdictName | None = Field(
        description="Null with no picture, and for an uncalibrated model in a small gallery."
    )

    @computed_field(description="Whether the verdict is `sure`.")  # type: ignore[prop-decorator]
    @property
    def is_match(self) -> bool | None:
        return None if self.verdict is None else self.verdict == "sure"


class Comparison(Judged):
    model: str


class Match(Judged, Record):
    rank: int = Field(description="1 for the best.")
    span: Span | None = Field(description="With `group_by=track`, what this match stands for.")
    playback_url: str | None = Field(description="Its footage, if its camera has an address.")
    confirmed: bool = Field(description="Whether the query's case has marked it as right.")
