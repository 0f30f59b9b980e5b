"""CMC, mAP and mINP under the Market-1501 protocol."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from index.descriptors import Keys

CMC_DEPTH = 50


@dataclass(frozen=True)
class Labels:
    people: NDArray[np.str_]
    cameras: NDArray[np.str_]


@dataclass(frozen=True)
class Accuracy:
    """In percent, over the queries that have a true match."""

    queries: int
    cmc: tuple[float, ...]  # cmc[0] is Rank-1
    mean_ap: float
    mean_inp: float

    def summary(self) -> dict[str, str]:
        figures = {f"Rank-{k}": self.cmc[k - 1] for k in (1, 5, 10)}
        figures |= {"mAP": self.mean_ap, "mINP": self.mean_inp}
        return {"Queries": f"{self.queries:,}"} | {k: f"{v:.2f}" for k, v in figures.items()}


@dataclass(frozen=True)
class Result:
    """How one query's ranking did."""

    query: int
    top: Keys  # its first ten gallery rows that count
    hits: Keys  # the gallery rows of its true matches that were ranked,
    ranks: Keys  # and their ranks, from 1
    total: int  # true matches in the gallery

    @property
    def first(self) -> float:
        return float(self.ranks[0]) if len(self.ranks) else np.inf

    @property
    def average_precision(self) -> float:
        return float(np.sum(np.arange(1, len(self.ranks) + 1) / self.ranks) / self.total)

    @property
    def inverse_penalty(self) -> float:
        return self.total / float(self.ranks[-1]) if len(self.ranks) == self.total else 0


def grade(rankings: Iterable[Keys], queries: Labels, gallery: Labels) -> list[Result]:
    """Each ranking lists gallery rows, best first. A true match that it omits counts as missed.

    Crops of the query's person from the query's camera are left out, as too easy, and so are
    queries that then have no true match.
    """
    results = []
    for query, ranking in enumerate(rankings):
        same = gallery.people == queries.people[query]
        ignored = same & (gallery.cameras == queries.cameras[query])
        if total := int(np.count_nonzero(same & ~ignored)):
            counted = ranking[~ignored[ranking]]
            places = np.flatnonzero(same[counted])
            results.append(Result(query, counted[:10].copy(), counted[places], places + 1, total))
    return results


def summarize(results: Sequence[Result]) -> Accuracy:
    firsts = np.array([result.first for result in results])
    cmc = 100 * (firsts[:, None] <= np.arange(1, CMC_DEPTH + 1)).mean(axis=0)
    return Accuracy(
        len(results),
        tuple(cmc.tolist()),
        100 * float(np.mean([result.average_precision for result in results])),
        100 * float(np.mean([result.inverse_penalty for result in results])),
    )


def accuracy(rankings: Iterable[Keys], queries: Labels, gallery: Labels) -> Accuracy:
    return summarize(grade(rankings, queries, gallery))


def by_camera_pair(
    results: Sequence[Result], queries: Labels, gallery: Labels
) -> dict[tuple[str, str], Accuracy]:
    """By the query's camera and the true matches' camera. Strangers from every camera stay in."""
    pairs: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        cameras = gallery.cameras[result.hits]
        for camera in np.unique(cameras):
            own = cameras == camera
            ranks = (result.ranks - np.cumsum(~own))[own]  # as if its other matches weren't there
            narrowed = replace(result, hits=result.hits[own], ranks=ranks, total=len(ranks))
            pairs.setdefault((str(queries.cameras[result.query]), str(camera)), []).append(narrowed)
    return {pair: summarize(pairs[pair]) for pair in sorted(pairs)}
