"""The protocol of PRID 2011 and iLIDS-VID: half the people train, and the rest are searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from index.adaptation.top_push import (
    Matrix,
    TopPush,
    matching_pairs,
    principal_directions,
    square_root,
)
from index.descriptors import Floats, Keys

MIN_PEOPLE = 8
DIRECTIONS = 256
SETTINGS = ((0.9, 0.2), (0.9, 1.0), (0.5, 0.2))  # α and ρ
STEPS = (0, 2, 4, 8, 16, 32, 64)


class Camera(NamedTuple):
    samples: Floats  # (N, D)
    people: Keys  # (N,) numbered from 0

    def of(self, people: Keys, most: int, rng: np.random.Generator) -> Camera:
        """Those people, numbered in that order, with at most so many random samples each."""
        rows = [rng.permutation(np.flatnonzero(self.people == person))[:most] for person in people]
        numbers = np.repeat(np.arange(len(people)), list(map(len, rows)))
        return Camera(self.samples[np.concatenate(rows)], numbers)


@dataclass(frozen=True)
class TwoCameras:
    gallery: Camera
    queries: Camera
    cap: int  # samples of a person on a camera
    single_shot: bool  # one sample of each person in the gallery

    def run(self, splits: Sequence[Keys]) -> Iterator[dict[str, Floats]]:
        """For each split, a permutation of the people: each distance's CMC, in percent."""
        rng = np.random.default_rng(0)
        for split in splits:
            training, test = split[: len(split) // 2], split[len(split) // 2 :]
            setting, steps = self._choose(training, rng)
            *_, learned = _maps(*self._both(training, rng), setting, [steps])
            gallery = self.gallery.of(test, 1 if self.single_shot else self.cap, rng)
            queries = self.queries.of(test, self.cap, rng)
            yield {"Euclidean": _cmc(gallery, queries), "Top-push": _cmc(gallery, queries, learned)}

    def _choose(self, people: Keys, rng: np.random.Generator) -> tuple[tuple[float, float], int]:
        """α, ρ and the number of steps, by the mean reciprocal rank of some training people."""
        held_out = max(2, len(people) // 3)
        training, test = self._both(people[held_out:], rng), self._both(people[:held_out], rng)
        trials = {}
        for setting in SETTINGS:
            for steps, learned in zip(STEPS, _maps(*training, setting, STEPS), strict=True):
                at_rank = np.diff(_cmc(*test, learned), prepend=0)
                trials[setting, steps] = at_rank @ (1 / np.arange(1, held_out + 1))
        return max(trials, key=trials.__getitem__)

    def _both(self, people: Keys, rng: np.random.Generator) -> tuple[Camera, Camera]:
        return self.gallery.of(people, self.cap, rng), self.queries.of(people, self.cap, rng)


def _maps(
    a: Camera, b: Camera, setting: tuple[float, float], steps: Sequence[int]
) -> Iterator[Matrix]:
    """PCA and then top-push, as one linear map, after each of those numbers of steps."""
    samples, people = np.concatenate([a.samples, b.samples]), np.concatenate([a.people, b.people])
    views = np.repeat([0, 1], [len(a.people), len(b.people)])
    directions = principal_directions(samples, DIRECTIONS)
    problem = TopPush.scaled(samples @ directions, people, matching_pairs(people, views), *setting)
    metrics = [np.eye(directions.shape[1]), *islice(problem.descend(), max(steps))]
    return (directions @ square_root(metrics[min(step, len(metrics) - 1)]) for step in steps)


def _cmc(gallery: Camera, queries: Camera, learned: Matrix | None = None) -> Floats:
    """A person is as near as their nearest sample. Ties count against the true match."""
    a, b = (c.samples if learned is None else c.samples @ learned for c in (queries, gallery))
    starts = np.flatnonzero(np.diff(gallery.people, prepend=-1))
    distances = np.minimum.reduceat(cdist(a, b, "sqeuclidean"), starts, axis=1)
    ranks = (distances <= distances[np.arange(len(a)), queries.people, None]).sum(axis=1)
    return np.bincount(ranks - 1, minlength=len(starts)).cumsum(dtype=np.float32) * 100 / len(a)
