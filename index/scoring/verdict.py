"""Is it the same person, or only the nearest stranger?

No fixed score decides that on every camera and for every outfit. Two crops match if they are much
nearer to each other than to their look-alikes in the gallery at hand; the larger it is, the nearer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Floats, Keys

FALSE_MATCH_RATE = 0.05  # of queries for someone who is not in the gallery
MARGIN = 12  # a few dozen people hold fewer near twins than a crowd does, so the fit aims lower
BACKGROUND = 1024  # crops sampled from the gallery
LOOKALIKE_PERCENTILE = 2
OWN = 0.4  # a crop within this share of a stranger's distance is taken for the person's own
MOST_OWN = 200  # past this many, they are more likely a crowd that the model can't tell apart
REACH = 1.3  # the most doubt that a person's other, sure sightings can lift from a crop
SMALLEST_GALLERY = 100  # a smaller one is judged as strictly as one of this size
CROPS_A_PERSON = 4  # assumed; fewer means more people in as many crops, and more false matches
FITTED_CHANCES = (0.002, 0.005, 0.01, 0.02)
MIN_PEOPLE = 20
MAX_QUERIES = 1500


@dataclass(frozen=True)
class Calibration:
    """Distances are 1 − cosine. A background is a crop's cosines to a sample of the gallery."""

    stranger: float  # a stranger's typical distance
    lookalike: float  # a look-alike's typical distance, as a share of a stranger's
    ratio: float  # in the smallest gallery, a match's distance is under this share of theirs
    tightening: float  # what the ratio's logarithm loses for each e-fold growth of the gallery

    def doubts(
        self, query: Floats, crops: Floats, scores: Floats, sample: Floats, size: int
    ) -> Floats:
        """Under 1 for each of (N, D) crops that surely shows the (D,) query's person.

        The gallery has `size` crops, and `sample` is drawn from it. Past REACH, a doubt may be
        understated.
        """
        limit = self.ratio * max(size / SMALLEST_GALLERY, 1) ** -self.tightening
        most_own = MOST_OWN * len(sample) // max(size, 1)
        ratios = (1 - scores) / np.sqrt(self._lookalike_distances(query[None] @ sample.T, most_own))
        near = ratios < REACH * limit  # a crop's own look-alikes can only raise its ratio
        ratios[near] /= np.sqrt(self._lookalike_distances(crops[near] @ sample.T, most_own))
        return np.asarray(ratios / limit)

    def _lookalike_distances(self, backgrounds: Floats, most_own: int) -> Floats:
        """Measured in a large gallery, and expected from the calibration in a small one.

        Up to `most_own` of each background are passed over as the crop's own person, who would
        otherwise be their own look-alike. The floors are for any more than that.
        """
        if not backgrounds.size:
            return np.full(len(backgrounds), min(self.lookalike * self.stranger, 1), np.float32)
        ordered = np.sort(1 - backgrounds)  # several times as fast as `np.percentile`
        rows, size = np.arange(len(ordered)), ordered.shape[1]

        def of_others(percentile: int, stranger: Floats) -> tuple[Floats, Keys]:
            own = (ordered[:, :most_own] < OWN * stranger[:, None]).sum(axis=1)
            places = own + np.rint((size - own - 1) * percentile / 100).astype(int)
            return ordered[rows, places.clip(max=size - 1)], size - own

        typical = np.full(len(ordered), self.stranger, np.float32)
        middle, count = of_others(50, typical)
        stranger = _shrunk(np.maximum(middle, typical / 2), typical, count, worth=5)
        near, count = of_others(LOOKALIKE_PERCENTILE, stranger)
        expected = self.lookalike * stranger
        return _shrunk(np.maximum(near, 0.6 * expected), expected, count, worth=200).clip(max=1)

    @classmethod
    def fit(
        cls,
        vectors: Floats,
        labels: NDArray[np.str_],
        scores: Callable[[int], Floats],
        queries: Keys | None = None,
    ) -> Self:
        """From people that the model has not trained on. `scores(row)` scores all against one.

        The chance that a given stranger comes within some ratio falls as a power of that ratio.
        That line is fitted where there are enough cases, and carried on to larger galleries.
        """
        rng = np.random.default_rng(0)
        names, people = np.unique(labels, return_inverse=True)
        rows_of = [np.flatnonzero(people == person) for person in range(len(names))]
        shuffled = rng.permutation(len(people))
        sample = shuffled[:BACKGROUND]
        backgrounds = [
            cosines[None, people[sample] != person]
            for cosines, person in zip(vectors @ vectors[sample].T, people, strict=True)
        ]
        near, middle = np.transpose(
            [np.percentile(1 - each, [LOOKALIKE_PERCENTILE, 50]) for each in backgrounds]
        ).clip(min=1e-6)
        rough = cls(float(np.median(middle)), float(np.median(near / middle)), 1, 0)
        scales = np.sqrt(np.hstack([rough._lookalike_distances(each, 0) for each in backgrounds]))

        nearest = []
        for query in (shuffled[:MAX_QUERIES] if queries is None else queries).tolist():
            ratios = (1 - scores(query)) / scales / scales[query]
            crops = np.array([rng.choice(rows, CROPS_A_PERSON) for rows in rows_of])
            nearest.append(np.delete(ratios[crops].min(axis=1), people[query]))
        limits = np.quantile(nearest, FITTED_CHANCES).clip(min=1e-6)
        slope, intercept = np.polyfit(np.log(FITTED_CHANCES), np.log(limits), 1)
        chance = FALSE_MATCH_RATE / MARGIN * CROPS_A_PERSON / SMALLEST_GALLERY
        return replace(
            rough, ratio=float(np.exp(intercept) * chance**slope), tightening=float(slope)
        )


def _shrunk(measured: Floats, expected: Floats, count: Keys, worth: int) -> Floats:
    """The mean of the two, with the expectation counting as `worth` crops."""
    return np.asarray((count * measured + worth * expected) / (count + worth), np.float32)
