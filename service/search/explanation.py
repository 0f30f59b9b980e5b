"""Why two crops got their score."""

from typing import Self

from pydantic import BaseModel, Field

from index.scoring.alignment import aligned_pairs
from model.runtime.embedder import Outputs
from service.domain.matches import Comparison


class StripePair(BaseModel):
    first: int = Field(description="A stripe of the first picture, from 0 at the top.")
    second: int
    similarity: float = Field(description="The two stripes' cosine.")


class Region(BaseModel):
    box: list[float] = Field(description="[x1, y1, x2, y2], as fractions of the crop.")
    weight: float


class Explanation(Comparison):
    stripes: int = Field(description="How many a crop has: 0 for an imported model.")
    pairs: list[StripePair] = Field(description="The alignment's path, from top to bottom.")
    regions: list[list[Region]] = Field(description="For each picture, what the network chose.")

    @classmethod
    def of(cls, comparison: Comparison, pair: Outputs) -> Self:
        first, second = pair.stripes
        return cls(
            **vars(comparison),
            stripes=len(first),
            pairs=[
                StripePair(first=i, second=j, similarity=first[i] @ second[j])
                for i, j in aligned_pairs(first, second)
            ],
            regions=[
                [Region(box=box, weight=weight) for *box, weight in regions if weight > 0]
                for regions in pair.regions.tolist()
            ],
        )
