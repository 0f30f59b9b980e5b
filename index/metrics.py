"""CMC, mAP and mINP under the Market-1501 protocol."""

from collections.abc import Iterable
from dataclasses import dataclass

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


def accuracy(rankings: Iterable[Keys], queries: Labels, gallery: Labels) -> Accuracy:
    """Each ranking lists gallery rows, best first. A true match that it omits counts as missed.

    Crops of the query's person from the query's camera are left out, as too easy.
    """
    firsts, precisions, penalties = [], [], []
    for ranking, person, camera in zip(rankings, queries.people, queries.cameras, strict=True):
        same = gallery.people == person
        ignored = same & (gallery.cameras == camera)
        total = np.count_nonzero(same & ~ignored)
        if total:
            ranks = 1 + np.flatnonzero(same[ranking[~ignored[ranking]]])
            firsts.append(ranks[0] if len(ranks) else np.inf)
            precisions.append(np.sum(np.arange(1, len(ranks) + 1) / ranks) / total)
            penalties.append(total / ranks[-1] if len(ranks) == total else 0)
    if not firsts:
        raise ValueError("no query's person is in the gallery from another camera")
    cmc = 100 * (np.array(firsts)[:, None] <= np.arange(1, CMC_DEPTH + 1)).mean(axis=0)
    return Accuracy(
        len(firsts),
        tuple(cmc.tolist()),
        100 * float(np.mean(precisions)),
        100 * float(np.mean(penalties)),
    )
