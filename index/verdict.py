"""Is it the same person, or only the nearest stranger?

No fixed score decides that on every camera and for every outfit. A match has to be much nearer
than the query's look-alikes in the gallery at hand, and the larger the gallery, the nearer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Floats

FALSE_MATCH_RATE = 0.05  # of queries for someone who is not in the gallery
BACKGROUND = 1024  # crops sampled from the gallery
LOOKALIKE_PERCENTILE = 2
SMALLEST_GALLERY = 100  # a smaller one is judged as strictly as one of this size
CROPS_A_PERSON = 4  # assumed; fewer means more people in as many crops, and more false matches
FITTED_CHANCES = (0.002, 0.005, 0.01, 0.02)
MIN_PEOPLE = 20
MAX_QUERIES = 1500


@dataclass(frozen=True)
class Calibration:
    """Distances are 1 − cosine."""

    stranger: float  # a stranger's typical distance
    lookalike: float  # a look-alike's typical distance, as a share of a stranger's
    ratio: float  # in the smallest gallery, a match's distance is under this share of theirs
    tightening: float  # what the ratio's logarithm loses for each e-fold growth of the gallery

    def threshold(self, background: Floats, size: int) -> float:
        """The score that a match exceeds, given the query's cosines to a sample of the gallery."""
        growth = max(size / SMALLEST_GALLERY, 1)
        return 1 - self.ratio * growth**-self.tightening * self._lookalike_distance(background)

    def _lookalike_distance(self, background: Floats) -> float:
        """Measured in a large gallery, and expected from the calibration in a small one.

        The floors are for galleries that mostly show the query's own person.
        """
        count = len(background)
        if not count:
            return self.lookalike * self.stranger
        near, middle = _percentiles(background)
        stranger = _shrunk(max(middle, self.stranger / 2), self.stranger, count, worth=5)
        expected = self.lookalike * stranger
        return _shrunk(max(near, 0.6 * expected), expected, count, worth=200)

    @classmethod
    def fit(
        cls, vectors: Floats, labels: NDArray[np.str_], scores: Callable[[int], Floats]
    ) -> Self:
        """From people that the model has not trained on. `scores(row)` scores all against one.

        The chance that a given stranger comes within some ratio falls as a power of that ratio.
        That line is fitted where there are enough cases, and carried on to larger galleries.
        """
        rng = np.random.default_rng(0)
        names, people = np.unique(labels, return_inverse=True)
        rows_of = [np.flatnonzero(people == person) for person in range(len(names))]
        queries = rng.permutation(len(people))[:MAX_QUERIES].tolist()
        backgrounds = [(vectors @ vectors[query])[people != people[query]] for query in queries]
        near, middle = np.transpose([_percentiles(background) for background in backgrounds])
        rough = cls(float(np.median(middle)), float(np.median(near / middle)), 1, 0)

        ratios = []
        for query, background in zip(queries, backgrounds, strict=True):
            crops = np.array([rng.choice(rows, CROPS_A_PERSON) for rows in rows_of])
            nearest = np.delete(1 - scores(query)[crops].max(axis=1), people[query])
            ratios.append(nearest / rough._lookalike_distance(background))
        limits = np.quantile(ratios, FITTED_CHANCES).clip(min=1e-6)
        slope, intercept = np.polyfit(np.log(FITTED_CHANCES), np.log(limits), 1)
        # Aiming at half the rate leaves room for the error of a line fitted to so few people.
        chance = FALSE_MATCH_RATE / 2 * CROPS_A_PERSON / SMALLEST_GALLERY
        return replace(
            rough, ratio=float(np.exp(intercept) * chance**slope), tightening=float(slope)
        )


def _percentiles(background: Floats) -> NDArray[np.floating]:
    """The distances of a look-alike and of a typical stranger."""
    return np.percentile(1 - background, [LOOKALIKE_PERCENTILE, 50]).clip(min=1e-6)


def _shrunk(measured: float, expected: float, count: int, worth: int) -> float:
    """The mean of the two, with the expectation counting as `worth` crops."""
    return float(count * measured + worth * expected) / (count + worth)
