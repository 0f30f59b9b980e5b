"""From a query's descriptor to ranked keys. `/query` and `passerby evaluate` both come here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from index.descriptors import Descriptors, Floats, Keys, Mask
from index.engines.protocol import Filter, Grouping, Index
from index.scoring import reranking
from index.scoring.alignment import aligned_scores
from index.scoring.verdict import Judge, Verdict, Verdicts

SPARE = 40  # crops past `top_k` that their stripes may yet lift into it
SPARE_GROUPS = 10
MAX_TOP_K = 1000


@dataclass(frozen=True)
class Candidates:
    """Stored crops, with what ranking needs to know of each."""

    keys: Keys
    described: Descriptors
    cameras: Sequence[str | None]
    times: Keys
    tracks: Keys
    raw: Floats  # their vectors as the model gave them

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Keys) -> Self:
        cameras = [self.cameras[row] for row in rows.tolist()]
        rest = self.times[rows], self.tracks[rows], self.raw[rows]
        return type(self)(self.keys[rows], self.described[rows], cameras, *rest)


@dataclass(frozen=True)
class Wanted:
    """Which matches a search returns."""

    top_k: int = 10
    where: Filter = field(default_factory=Filter)
    rerank: bool = False
    group_by: Grouping | None = None
    least: Verdict = Verdict.unlikely
    keep: Callable[[Candidates], Mask] | None = None  # a test that the index can't make
    bonus: Callable[[Candidates, Floats], Floats] | None = None  # for the scores, not the verdicts
    confirmed: Keys | None = None  # crops that are returned whatever their verdicts


class Shortlist(NamedTuple):
    keys: Keys
    nearest: Keys  # the SPARE of them with the highest cosines
    support: Mapping[int, float]  # by key, the share of its score that re-ranking leaves a crop
    least: float  # that of any other crop


@dataclass(frozen=True)
class Ranking:
    keys: Keys  # best first
    scores: Floats  # 1 for the same picture, about 0 for a stranger
    verdicts: Verdicts | None  # None where the judge isn't ready


@dataclass(frozen=True)
class Searcher:
    index: Index
    fetch: Callable[[Keys], Candidates]  # leaves out keys that were deleted meanwhile
    stripe_share: float
    judge: Callable[[], Judge] | None = None

    def search(self, query: Descriptors, wanted: Wanted) -> Ranking:
        """`query` holds one or more pictures of one person."""
        query = query.combined()
        shortlist = self._shortlist(query.vectors[0], wanted)
        crops = self.fetch(shortlist.keys)
        scores = self._scores(query, crops, shortlist, wanted)
        order = np.lexsort((crops.keys, -scores))
        confirmed = np.isin(crops.keys, () if wanted.confirmed is None else wanted.confirmed)
        if wanted.keep:
            order = order[(wanted.keep(crops) | confirmed)[order]]
        if not wanted.least:  # then only those that are returned need a verdict
            order = _best(order, crops, confirmed, wanted)
        vectors, verdicts = crops.described.vectors, np.zeros(len(crops), np.int8)
        nearest = vectors[np.isin(crops.keys, shortlist.nearest)]
        judged = self._verdicts(
            query, vectors[order], nearest if wanted.where == Filter() else None
        )
        if judged is None:
            return Ranking(crops.keys[order], scores[order], None)
        verdicts[order] = judged
        if wanted.least:
            order = _best(
                order[((verdicts >= wanted.least) | confirmed)[order]], crops, confirmed, wanted
            )
        return Ranking(crops.keys[order], scores[order], verdicts[order])

    def compare(self, a: Descriptors, b: Descriptors) -> tuple[float, Verdict | None]:
        """The score and verdict of one pair, the same either way round."""
        (there, verdicts), (back, _) = self.screen(a, b), self.screen(b, a)
        return (there + back).item() / 2, None if verdicts is None else Verdict(verdicts.item())

    def screen(self, query: Descriptors, crops: Descriptors) -> tuple[Floats, Verdicts | None]:
        """The scores and verdicts of some crops, with no help from other sightings."""
        scores, judge = aligned_scores(query, crops, self.stripe_share), self._ready_judge()
        return scores, judge.verdicts(query.vectors[0], crops.vectors) if judge else None

    def _shortlist(self, vector: Floats, wanted: Wanted) -> Shortlist:
        deep = wanted.keep or wanted.bonus  # either may lift a crop from far down
        count = max(wanted.top_k, reranking.GRAPH_SIZE * bool(deep)) + SPARE
        if wanted.rerank:
            shortlist = self._by_shared_neighbours(vector, count, wanted.where)
        else:
            keys = self.index.nearest(vector, count, wanted.where)
            shortlist = Shortlist(keys, keys[:SPARE], {}, 1)
        if wanted.group_by:
            groups = wanted.top_k + SPARE_GROUPS
            leaders = self.index.leaders(vector, groups, wanted.where, wanted.group_by)
            shortlist = shortlist._replace(keys=np.union1d(shortlist.keys, leaders))
        if wanted.confirmed is not None:
            shortlist = shortlist._replace(keys=np.union1d(shortlist.keys, wanted.confirmed))
        return shortlist

    def _by_shared_neighbours(self, vector: Floats, count: int, where: Filter) -> Shortlist:
        keys, vectors = self.index.neighbourhood(vector, max(count, reranking.GRAPH_SIZE), where)
        *shares, least = reranking.support(vector, vectors).tolist()
        best = np.argsort(-(vectors @ vector * shares))[:count]
        support = dict(zip(keys.tolist(), shares, strict=True))
        return Shortlist(np.union1d(keys[best], keys[:SPARE]), keys[:SPARE], support, least)

    def _scores(
        self, query: Descriptors, crops: Candidates, shortlist: Shortlist, wanted: Wanted
    ) -> Floats:
        aligned = aligned_scores(query, crops.described, self.stripe_share)
        shares = [shortlist.support.get(key, shortlist.least) for key in crops.keys.tolist()]
        scores = np.minimum(aligned, np.array(shares, np.float32) * aligned)
        return scores + wanted.bonus(crops, aligned) if wanted.bonus else scores

    def _verdicts(
        self, query: Descriptors, crops: Floats, nearest: Floats | None
    ) -> Verdicts | None:
        """Against the whole gallery, so that neither filters nor re-ranking change a verdict.

        A `possible` crop is judged again, with the query's sure matches as further pictures of the
        person. Those are among the gallery's `nearest` vectors, if the search has them.
        """
        if not (judge := self._ready_judge()):
            return None
        (vector,) = query.vectors
        verdicts = judge.verdicts(vector, crops)
        if (possible := verdicts == Verdict.possible).any():
            if nearest is None:
                nearest = self.fetch(self.index.nearest(vector, SPARE, Filter())).described.vectors
            if len(sure := nearest[judge.verdicts(vector, nearest) == Verdict.sure]):
                person = replace(query, vectors=np.vstack([vector, sure])).combined()
                again = judge.verdicts(person.vectors[0], crops[possible])
                verdicts[possible] = again.clip(min=Verdict.possible)
        return verdicts

    def _ready_judge(self) -> Judge | None:
        judge = self.judge() if self.judge else None
        return judge if judge and judge.ready else None


def _best(order: Keys, crops: Candidates, confirmed: Mask, wanted: Wanted) -> Keys:
    """The first `top_k` crops or groups, among which confirmed ones always have a place."""
    order = first_of_groups(order, crops, wanted.group_by)
    return order[np.sort(np.argsort(~confirmed[order], kind="stable")[: wanted.top_k])]


def first_of_groups(order: Keys, crops: Candidates, group_by: Grouping | None) -> Keys:
    if not group_by:
        return order
    groups = crops.tracks if group_by == "track" else np.array([c or "" for c in crops.cameras])
    return order[np.sort(np.unique(groups[order], return_index=True)[1])]
