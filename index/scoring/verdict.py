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

FALSE_RATES = {"sure": 0.05, "possible": 0.3}  # the most, of queries for someone who is absent
SMALLEST_CROWD = 40  # people; a smaller crowd is filled up from the calibration
# With no calibrated limits, they are these powers of the crowd's `lookalike`. A model that
# squeezes strangers together on a site then gets lower limits there.
POWERS = {"sure": 2.4, "possible": 1.25}
TIGHTENING = 0.08  # Look-alikes come nearer as this power of the number of people.
USUAL_LOOKS = 500  # about as many as a gallery has in calibration


class Verdict(IntEnum):
    unlikely = 0
    possible = 1
    sure = 2


@dataclass(frozen=True)
class Calibration:
    """What a model's distances are like, measured on labelled people whom it did not train on."""

    stranger: float  # the usual distance between two people
    lookalike: float  # that to a look-alike, as a share of it
    limits: dict[str, float] | None = None  # on the ratio, by verdict

    @classmethod
    def of(cls, saved: dict[str, Any] | None) -> Self | None:
        return cls(saved["stranger"], saved["lookalike"], saved.get("limits")) if saved else None


@dataclass(frozen=True)
class Judge:
    crowd: Crowd
    calibration: Calibration | None

    @property
    def ready(self) -> bool:
        return bool(self.calibration) or len(self.crowd.vectors) >= SMALLEST_CROWD

    @property
    def limits(self) -> dict[str, float]:
        if self.calibration and self.calibration.limits:
            return self.calibration.limits
        known = self.calibration if len(self.crowd.vectors) < SMALLEST_CROWD else None
        return {name: (known or self.crowd).lookalike ** power for name, power in POWERS.items()}

    def verdicts(self, query: Floats, crops: Floats) -> Verdicts:
        """Whether each of (N, D) crops shows the (D,) query's person."""
        limits = self.limits
        ratios = self.ratios(query, crops, limits["possible"])
        return np.sum([ratios < limit for limit in limits.values()], axis=0, dtype=np.int8)

    def ratios(self, query: Floats, crops: Floats, exact_under: float = 1) -> Floats:
        """Ratios over `exact_under` may be understated, which saves finding their look-alikes."""
        ratios = (1 - crops @ query) * self._strictness() / self._lookalikes(query[None]) ** 0.5
        ratios[~(crops.any(axis=1) & query.any())] = np.inf
        near = ratios < exact_under
        ratios[near] /= self._lookalikes(crops[near]) ** 0.5
        return np.asarray(ratios)

    def reach(self, vectors: Floats, verdict: Verdict) -> Floats:
        """The distance from each vector within which a crop of a like outfit gets this verdict."""
        return self.limits[verdict.name] * self._lookalikes(vectors) / self._strictness()

    def false_alerts(self, verdict: Verdict) -> float:
        """How many of 10,000 passers-by are expected to get this verdict, or better, wrongly."""
        rate = -np.log1p(-FALSE_RATES[verdict.name])
        return float(10_000 * rate / max(self.crowd.people, SMALLEST_CROWD))

    def _strictness(self) -> float:
        """A large gallery needs a closer match, for two reasons.

        Its look-alikes are nearer than its sample's. And each further look is one more chance
        that a stranger is dressed just the same, which the usual look-alikes don't show.
        """
        unsampled = max(self.crowd.people, 1) / max(len(self.crowd.vectors), 1)
        return float((unsampled * max(self.crowd.looks / USUAL_LOOKS, 1)) ** TIGHTENING)

    def _lookalikes(self, vectors: Floats) -> Floats:
        """The mean distance from each vector to its 5th to 12th nearest looks.

        The very nearest are passed over, as they may show its own person. A small crowd has
        fewer look-alikes, so there the ranks are as low as the 3rd to 6th.
        """
        crowd = self.crowd.vectors
        first = min(max(len(crowd) // 50, 2), 4)
        trust = min(1, len(crowd) / SMALLEST_CROWD) * (len(crowd) >= SMALLEST_CROWD / 3)
        measured = np.zeros(len(vectors), np.float32)
        if trust:
            measured = np.sort(1 - vectors @ crowd.T)[:, first : 3 * first].mean(axis=1)
        if self.calibration and trust < 1:
            expected = self.calibration.lookalike * self.calibration.stranger
            measured = trust * measured + (1 - trust) * expected
        return np.asarray(measured.clip(1e-6, 1), np.float32)
