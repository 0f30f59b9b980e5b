"""Is it the same person, or only the nearest stranger?

No fixed score decides that on every camera and for every outfit. So two crops' distance, which is
1 − cosine, is divided by the distance from each of them to its look-alikes in this gallery. A low
ratio means that they are far more alike than look-alikes are here.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Floats
from index.looks import Crowd

Verdicts = NDArray[np.int8]

LOOKALIKES = slice(4, 12)  # by rank among a crop's neighbours; nearer ones may be its own person
SMALLEST_CROWD = 40  # people; a smaller crowd is filled up from the calibration
LIMITS = {"sure": 0.55, "possible": 0.75}
TIGHTENING = 0.08
FALSE_RATES = {"sure": 0.05, "possible": 0.3}  # the aim, for queries for someone who is absent
MIN_PEOPLE = 20  # to calibrate on


class Verdict(IntEnum):
    unlikely = 0
    possible = 1
    sure = 2


@dataclass(frozen=True)
class Calibration:
    """What a model's distances are like, for galleries that are too small to show it."""

    stranger: float  # the usual distance between two people
    lookalike: float  # that to a look-alike, as a share of it

    @classmethod
    def of(cls, saved: dict[str, Any] | None) -> Self | None:
        return cls(saved["stranger"], saved["lookalike"]) if saved else None

    @classmethod
    def fit(cls, vectors: Floats, people: NDArray[Any]) -> Self:
        """From (N, D) vectors of people whom the model has not trained on."""
        distances = np.where(people[:, None] == people, np.nan, 1 - vectors @ vectors.T)
        near, middle = np.nanpercentile(distances, [2, 50], axis=1).clip(min=1e-6)
        return cls(float(np.median(middle)), float(np.median(near / middle)))


@dataclass(frozen=True)
class Judge:
    crowd: Crowd
    calibration: Calibration | None

    @property
    def ready(self) -> bool:
        return bool(self.calibration) or len(self.crowd.vectors) >= SMALLEST_CROWD

    def verdicts(self, query: Floats, crops: Floats) -> Verdicts:
        """Whether each of (N, D) crops shows the (D,) query's person."""
        ratios = self.distance_ratios(query, crops)
        return np.sum([ratios < limit for limit in LIMITS.values()], axis=0, dtype=np.int8)

    def distance_ratios(self, query: Floats, crops: Floats) -> Floats:
        """A ratio over the limit for `possible` may be understated."""
        ratios = (
            self._unsampled()
            * (1 - crops @ query)
            / np.sqrt(self._lookalike_distances(query[None]))
        )
        ratios[~(crops.any(axis=1) & query.any())] = np.inf
        near = ratios < LIMITS["possible"]  # a crop's own look-alikes can only raise its ratio
        ratios[near] /= np.sqrt(self._lookalike_distances(crops[near]))
        return np.asarray(ratios)

    def reach(self, vectors: Floats, verdict: Verdict) -> Floats:
        """The distance from each vector within which a crop of a like outfit gets this verdict."""
        return LIMITS[verdict.name] * self._lookalike_distances(vectors) / self._unsampled()

    def false_alerts(self, verdict: Verdict) -> float:
        """How many of 10,000 passers-by are expected to get this verdict, or better, wrongly."""
        rate = -np.log1p(-FALSE_RATES[verdict.name])
        return float(10_000 * rate / max(self.crowd.people, SMALLEST_CROWD))

    def _unsampled(self) -> float:
        """How much further the sample's look-alikes are than those of the whole gallery."""
        return float((max(self.crowd.people, 1) / max(len(self.crowd.vectors), 1)) ** TIGHTENING)

    def _lookalike_distances(self, vectors: Floats) -> Floats:
        crowd = self.crowd.vectors
        trust = min(1, len(crowd) / SMALLEST_CROWD) * (len(crowd) >= LOOKALIKES.stop)
        measured = np.zeros(len(vectors), np.float32)
        if trust:
            measured = np.sort(1 - vectors @ crowd.T)[:, LOOKALIKES].mean(axis=1)
        if self.calibration and trust < 1:
            expected = self.calibration.lookalike * self.calibration.stranger
            measured = trust * measured + (1 - trust) * expected
        return np.asarray(measured.clip(1e-6, 1), np.float32)
