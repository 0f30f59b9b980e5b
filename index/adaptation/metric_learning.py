"""Learning a site's metric from labelled crops, and finding out whether it helps.

People are split into folds. Each fold is searched with a metric learned from the others, which says
when to stop and what was gained. The metric that is served then learns from everyone.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from index.adaptation.site_transform import Metric
from index.adaptation.top_push import TopPush, matching_pairs, principal_directions
from index.descriptors import Descriptors, Floats, Keys, Mask
from index.metrics.verdicts import Judged, Rates, held_out_verdicts, rates
from index.scoring.alignment import stripe_similarities
from index.scoring.verdict import Calibration

FOLDS = 3
MIN_PEOPLE = 60
DIRECTIONS = 256
STEPS = (2, 4, 7, 12, 20, 32)  # after which the folds are searched
STRIPE_FACTORS = (1, 0.5, 0)  # stripes are not adapted, so they may deserve less of a score
MAX_QUERIES = 600  # of a fold
STANDARD_ERRORS = 2.5  # that a gain has to exceed; a little over 2, as it is the best of several


@dataclass(frozen=True)
class Labelled:
    described: Descriptors  # after the site's whitening
    raw: Floats  # their vectors before it
    people: Keys
    views: Keys  # two crops of one view are too alike to teach or to test
    whitened: bool = False

    def __getitem__(self, rows: Keys) -> Self:
        return type(self)(
            self.described[rows], self.raw[rows], self.people[rows], self.views[rows], self.whitened
        )


class Figures(NamedTuple):
    """In percent."""

    rank_1: float
    mean_ap: float
    verdicts: dict[str, Rates]


@dataclass(frozen=True)
class Trial:
    before: Figures
    after: Figures
    noise: float  # the gain in mAP that chance could give
    metric: Metric | None  # None unless the gain is larger
    stripe_share: float  # that goes with the metric


def adapt(
    crops: Labelled,
    stripe_share: float,
    calibration: Calibration | None,
    advance: Callable[[float], None],
) -> Trial:
    """`advance` is told the share that is done."""
    folds = []
    for number in range(FOLDS):
        folds.append(
            _Fold(crops, np.unique(crops.people, return_inverse=True)[1] % FOLDS == number)
        )
        advance(0.1 * len(folds))
    before = np.hstack([fold.grades(None, stripe_share) for fold in folds])

    best: _Candidate | None = None
    for place, steps in enumerate(STEPS):
        metrics = [fold.metric_after(steps) for fold in folds]
        for share in sorted({stripe_share * factor for factor in STRIPE_FACTORS}, reverse=True):
            grades = np.hstack([f.grades(m, share) for f, m in zip(folds, metrics, strict=True)])
            if best is None or grades[1].mean() > best.grades[1].mean():
                best = _Candidate(steps, share, metrics, grades)
        advance(0.3 + 0.5 * (place + 1) / len(STEPS))
        if best and best.steps < steps:
            break
    assert best

    people = np.concatenate([fold.people[fold.queries] for fold in folds])
    noise = STANDARD_ERRORS * _standard_error(best.grades[1] - before[1], people)

    def figures(grades: Floats, metrics: list[Metric] | list[None]) -> Figures:
        judged = (f.verdicts(m, calibration) for f, m in zip(folds, metrics, strict=True))
        rank_1, mean_ap = (100 * grades.mean(axis=1)).tolist()
        return Figures(rank_1, mean_ap, rates([query for fold in judged for query in fold]))

    was, now = figures(before, [None] * FOLDS), figures(best.grades, best.metrics)
    better = now.mean_ap - was.mean_ap > 100 * noise and now.rank_1 >= was.rank_1
    return Trial(was, now, 100 * noise, learn(crops, best.steps) if better else None, best.share)


def learn(crops: Labelled, steps: int) -> Metric:
    return deque(islice(_metrics(crops), steps + 1), maxlen=1)[0]


def _metrics(crops: Labelled) -> Iterator[Metric]:
    """After no step of top-push, after one, and so on."""
    vectors, whitened = crops.described.vectors, crops.whitened
    centre, directions = vectors.mean(axis=0), principal_directions(vectors, DIRECTIONS)
    if whitened:  # then they are centred already, and the two maps can be joined
        centre = np.zeros_like(centre)
    yield Metric(centre, directions, np.ones(directions.shape[1], np.float32))
    points = (vectors - centre) @ directions
    for matrix in TopPush.scaled(
        points, crops.people, matching_pairs(crops.people, crops.views)
    ).descend():
        values, turned = np.linalg.eigh(matrix)
        yield Metric(centre, directions @ turned, np.sqrt(values.clip(min=0)))


class _Candidate(NamedTuple):
    steps: int
    share: float
    metrics: list[Metric]  # one for each fold
    grades: Floats


class _Fold:
    def __init__(self, crops: Labelled, held_out: Mask) -> None:
        self._learner = _metrics(crops[np.flatnonzero(~held_out)])
        self._metric, self._steps = next(self._learner), 0
        self._own = own = crops[np.flatnonzero(held_out)]
        self._vectors, self.people, self._views = own.described.vectors, own.people, own.views
        findable = np.unique(matching_pairs(own.people, own.views))
        self.queries = np.random.default_rng(0).permutation(findable)[:MAX_QUERIES]
        stripes = own.described.stripes
        self._aligned = np.zeros((len(self.queries), len(self.people)), np.float32)
        for row, query in enumerate(self.queries if stripes.size else ()):
            self._aligned[row] = stripe_similarities(stripes[query], stripes)

    def metric_after(self, steps: int) -> Metric:
        for metric in islice(self._learner, steps - self._steps):
            self._metric = metric
        self._steps = steps
        return self._metric

    def grades(self, metric: Metric | None, share: float) -> Floats:
        """(2, queries): whether the first match is right, and the average precision."""
        grades = []
        for query, scores in zip(self.queries, self._scores(metric, share), strict=True):
            same = self.people == self.people[query]
            true = -np.sort(-scores[same & (self._views != self._views[query])])
            found = np.arange(1, len(true) + 1)
            ranks = found + np.count_nonzero(scores[~same] >= true[:, None], axis=1)
            grades.append((ranks[0] == 1, (found / ranks).mean()))
        return np.transpose(grades)

    def verdicts(self, metric: Metric | None, calibration: Calibration | None) -> list[Judged]:
        own, vectors = self._own, self._applied(metric)
        return held_out_verdicts(own.raw, vectors, own.people, own.views, self.queries, calibration)

    def _scores(self, metric: Metric | None, share: float) -> Floats:
        vectors = self._applied(metric)
        return (1 - share) * vectors[self.queries] @ vectors.T + share * self._aligned

    def _applied(self, metric: Metric | None) -> Floats:
        return metric.apply(self._vectors) if metric else self._vectors


def _standard_error(gains: Floats, people: Keys) -> float:
    """Of the mean gain. One person's queries rise and fall together, so they count as one."""
    sums = np.bincount(np.unique(people, return_inverse=True)[1], gains - gains.mean())
    return float(np.linalg.norm(sums) / len(gains))
