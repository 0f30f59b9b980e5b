"""From a query's descriptor to ranked keys. `/query` and `passerby evaluate` both come here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from index import reranking
from index.alignment import stripe_similarities
from index.descriptors import Descriptors, Floats, Keys
from index.protocol import Filter, Index

SHORTLIST = 128
MAX_TOP_K = 1000


@dataclass(frozen=True)
class Ranking:
    keys: Keys  # best first
    scores: Floats  # 1 for the same picture, about 0 for a stranger


@dataclass(frozen=True)
class Searcher:
    index: Index
    fetch: Callable[[Keys], tuple[Keys, Descriptors]]  # leaves out keys deleted meanwhile
    stripe_share: float

    def search(self, query: Descriptors, top_k: int, where: Filter, rerank: bool) -> Ranking:
        """`query` holds one or more pictures of one person."""
        query = query.combined()
        size = max(top_k, reranking.GRAPH_SIZE if rerank else SHORTLIST)
        keys, shortlist = self.fetch(self.index.nearest(query.vectors[0], size, where))
        scores = self.align(query, shortlist)
        if rerank:
            scores = reranking.rerank(query.vectors[0], shortlist.vectors, scores)
        best = np.lexsort((keys, -scores))[:top_k]
        return Ranking(keys[best], scores[best])

    def align(self, query: Descriptors, shortlist: Descriptors) -> Floats:
        """The vectors' cosine, mixed with the similarity of the aligned stripes."""
        cosines = shortlist.vectors @ query.vectors[0]
        stripes = stripe_similarities(query.stripes[0], shortlist.stripes)
        scores = (1 - self.stripe_share) * cosines + self.stripe_share * stripes
        return np.asarray(scores.clip(-1, 1), np.float32)
