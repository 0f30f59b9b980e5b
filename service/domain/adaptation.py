"""What is said of a site's adaptation."""

from datetime import datetime

from pydantic import BaseModel, Field


class VerdictRates(BaseModel):
    """In percent of the queries, with half of the held-out people absent from the gallery."""

    false: float = Field(
        description="Of those for someone absent, that get this verdict or better."
    )
    found: float = Field(description="Of those for someone who is there, on another camera.")


class Accuracy(BaseModel):
    rank_1: float
    mean_ap: float
    verdicts: dict[str, VerdictRates] = Field({}, description="For `sure` and for `possible`.")


class Report(BaseModel):
    time: datetime
    people: int
    crops: int
    trained_on: int = Field(0, description="People left out, as the model was trained on them.")
    before: Accuracy = Field(description="In percent, of held-out people, with no learned metric.")
    after: Accuracy
    noise: float = Field(description="The gain in mAP that chance could give.")
    applied: bool = Field(description="Whether the new metric went live.")


class Adaptation(BaseModel):
    progress: float | None = Field(description="From 0 to 1 while a metric is being learned.")
    metric: Report | None = Field(description="Of the learned metric that is live.")
    corrected_cameras: list[str] = Field(description="Those that the whitening was fitted on.")
