"""From a query's descriptor to ranked keys. `/query` and `passerby evaluate` both come here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from index import reranking
from index.alignment import aligned_scores
from index.descriptors import Descriptors, Floats, Keys, Mask
from index.protocol import Filter, Index
from index.verdict import BACKGROUND, Calibration

SPARE = 40  # crops past `top_k` that their stripes may yet lift into it
MAX_TOP_K = 1000

Fetch = Callable[[Keys], tuple[Keys, Descriptors]]  # leaves out keys deleted meanwhile


class Shortlist(NamedTuple):
    keys: Keys
    share: float  # of a score, that re-ranking decides
    shared: Floats  # how much of the query's neighbourhood each crop shares


@dataclass(frozen=True)
class Ranking:
    keys: Keys  # best first
    scores: Floats  # 1 for the same picture, about 0 for a stranger
    verdicts: Mask | None  # None without a calibration


@dataclass(frozen=True)
class Searcher:
    index: Index
    fetch: Fetch
    stripe_share: float
    calibration: Calibration | None = None

    def search(self, query: Descriptors, top_k: int, where: Filter, rerank: bool) -> Ranking:
        """`query` holds one or more pictures of one person."""
        query = query.combined()
        (vector,) = query.vectors
        choose = self._by_shared_neighbours if rerank else self._by_cosine
        chosen, share, shared = choose(vector, top_k + SPARE, where)
        keys, shortlist = self.fetch(chosen)
        aligned = aligned_scores(query, shortlist, self.stripe_share)
        scores = (1 - share) * aligned + share * shared[np.isin(chosen, keys)]
        best = np.lexsort((keys, -scores))[:top_k]
        verdicts = self._judge(vector, shortlist.vectors[best], aligned[best])
        return Ranking(keys[best], scores[best], verdicts)

    def compare(self, a: Descriptors, b: Descriptors) -> tuple[float, bool | None]:
        """The score and verdict of one pair, the same either way round."""
        score = (
            aligned_scores(a, b, self.stripe_share) + aligned_scores(b, a, self.stripe_share)
        ) / 2
        if self.calibration is None:
            return score.item(), None
        nobody = b.vectors[:0]
        return score.item(), self.calibration.judge(
            a.vectors[0], b.vectors, score, nobody, 1
        ).item()

    def _by_cosine(self, vector: Floats, count: int, where: Filter) -> Shortlist:
        keys = self.index.nearest(vector, count, where)
        return Shortlist(keys, 0, np.zeros(len(keys), np.float32))

    def _by_shared_neighbours(self, vector: Floats, count: int, where: Filter) -> Shortlist:
        keys, vectors = self.index.neighbourhood(vector, max(count, reranking.GRAPH_SIZE), where)
        share, shared = reranking.shared_neighbours(vector, vectors)
        best = np.argsort(-((1 - share) * (vectors @ vector) + share * shared))[:count]
        return Shortlist(keys[best], share, shared[best])

    def _judge(self, query: Floats, crops: Floats, aligned: Floats) -> Mask | None:
        """Against the whole gallery, so that neither filters nor re-ranking change a verdict."""
        if self.calibration is None:
            return None
        sample = self.index.sample(BACKGROUND)
        return self.calibration.judge(query, crops, aligned, sample, len(self.index))
