"""From a query's descriptor to ranked keys. `/query` and `passerby evaluate` both come here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from index.descriptors import Descriptors, Floats, Keys, Mask
from index.engines.protocol import Filter, Grouping, Index
from index.scoring import reranking
from index.scoring.alignment import aligned_scores
from index.scoring.verdict import BACKGROUND, REACH, Calibration

SPARE = 40  # crops past `top_k` that their stripes may yet lift into it
SPARE_GROUPS = 10
MAX_TOP_K = 1000

Fetch = Callable[[Keys], tuple[Keys, Descriptors]]  # leaves out keys deleted meanwhile


class Shortlist(NamedTuple):
    keys: Keys
    nearest: Keys  # the SPARE of them with the highest cosines
    support: Mapping[int, float]  # by key, the share of its score that re-ranking leaves a crop
    least: float  # that of any other crop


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

    def search(
        self,
        query: Descriptors,
        top_k: int,
        where: Filter,
        rerank: bool,
        group_by: Grouping | None = None,
    ) -> Ranking:
        """`query` holds one or more pictures of one person."""
        query = query.combined()
        (vector,) = query.vectors
        choose = self._by_shared_neighbours if rerank else self._by_cosine
        chosen, nearest, support, least = choose(vector, top_k + SPARE, where)
        if group_by:
            leaders = self.index.leaders(vector, top_k + SPARE_GROUPS, where, group_by)
            chosen = np.union1d(chosen, leaders)
        keys, shortlist = self.fetch(chosen)
        aligned = aligned_scores(query, shortlist, self.stripe_share)
        shares = np.array([support.get(key, least) for key in keys.tolist()], np.float32)
        scores = np.minimum(aligned, shares * aligned)
        best = self._fold(np.lexsort((keys, -scores)), keys, group_by)[:top_k]
        unfiltered = shortlist[np.isin(keys, nearest)] if where == Filter() else None
        verdicts = self._judge(query, shortlist[best], aligned[best], unfiltered)
        return Ranking(keys[best], scores[best], verdicts)

    def compare(self, a: Descriptors, b: Descriptors) -> tuple[float, bool | None]:
        """The score and verdict of one pair, the same either way round."""
        score = (
            aligned_scores(a, b, self.stripe_share) + aligned_scores(b, a, self.stripe_share)
        ) / 2
        if self.calibration is None:
            return score.item(), None
        nobody = b.vectors[:0]
        doubt = self.calibration.doubts(a.vectors[0], b.vectors, score, nobody, 1)
        return score.item(), doubt.item() < 1

    def screen(self, query: Descriptors, crops: Descriptors) -> tuple[Floats, Mask | None]:
        """The scores of some crops, and which would be a sure match in a search of the gallery."""
        scores = aligned_scores(query, crops, self.stripe_share)
        if self.calibration is None:
            return scores, None
        gallery = self.index.sample(BACKGROUND), len(self.index)
        return scores, self.calibration.doubts(
            query.vectors[0], crops.vectors, scores, *gallery
        ) < 1

    def _by_cosine(self, vector: Floats, count: int, where: Filter) -> Shortlist:
        keys = self.index.nearest(vector, count, where)
        return Shortlist(keys, keys[:SPARE], {}, 1)

    def _by_shared_neighbours(self, vector: Floats, count: int, where: Filter) -> Shortlist:
        keys, vectors = self.index.neighbourhood(vector, max(count, reranking.GRAPH_SIZE), where)
        *shares, least = reranking.support(vector, vectors).tolist()
        best = np.argsort(-(vectors @ vector * shares))[:count]
        support = dict(zip(keys.tolist(), shares, strict=True))
        return Shortlist(np.union1d(keys[best], keys[:SPARE]), keys[:SPARE], support, least)

    def _fold(self, order: Keys, keys: Keys, group_by: Grouping | None) -> Keys:
        """Each group's first, in the same order."""
        if not group_by:
            return order
        _, firsts = np.unique(self.index.groups(keys[order], group_by), return_index=True)
        return order[np.sort(firsts)]

    def _judge(
        self,
        query: Descriptors,
        crops: Descriptors,
        scores: Floats,
        nearest: Descriptors | None,
    ) -> Mask | None:
        """Against the whole gallery, so that neither filters nor re-ranking change a verdict.

        A crop that just fails is judged again, with the query's sure matches as further pictures
        of the person. Those are among the gallery's `nearest` crops, if the search has them.
        """
        if (calibration := self.calibration) is None:
            return None
        gallery = self.index.sample(BACKGROUND), len(self.index)

        def doubts(person: Descriptors, others: Descriptors) -> Floats:
            aligned = aligned_scores(person, others, self.stripe_share)
            return calibration.doubts(person.vectors[0], others.vectors, aligned, *gallery)

        first = calibration.doubts(query.vectors[0], crops.vectors, scores, *gallery)
        verdicts, close = first < 1, (first >= 1) & (first < REACH)
        if close.any():
            if nearest is None:
                _, nearest = self.fetch(self.index.nearest(query.vectors[0], SPARE, Filter()))
            if len(sure := nearest[doubts(query, nearest) < 1]):
                person = Descriptors.concatenate([query, sure]).combined()
                verdicts[close] = doubts(person, crops[close]) < 1
        return verdicts
