"""Labelled crops that have been through the network, and searching among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from index.adaptation.site_transform import Learned, SiteTransform
from index.descriptors import Descriptors, Keys
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Filter
from index.metrics.ranking import Labels, accuracy
from index.scoring.search import MAX_TOP_K, Searcher
from model.datasets.samples import Sample
from service.evaluation.ranking import Change, describe, fill, labels_of
from service.inference.engine import Engine

Row = dict[str, str]


@dataclass(frozen=True)
class Crops:
    described: Descriptors
    labels: Labels

    @classmethod
    def of(cls, engine: Engine, samples: list[Sample], change: Change | None = None) -> Self:
        return cls(describe(engine.embedder, samples, lambda _: None, change), labels_of(samples))

    def __len__(self) -> int:
        return len(self.described)

    def __getitem__(self, rows: Keys) -> Self:
        labels = Labels(self.labels.people[rows], self.labels.cameras[rows])
        return type(self)(self.described[rows], labels)

    def showing(self, people: np.ndarray) -> Self:
        return self[np.flatnonzero(np.isin(self.labels.people, people))]

    def one(self, row: int) -> Descriptors:
        return self.described[row : row + 1]

    def each(self) -> Iterator[Descriptors]:
        return map(self.one, range(len(self)))

    def through(self, lens: SiteTransform, cameras_known: bool = True) -> Self:
        cameras = self.labels.cameras.tolist() if cameras_known else [None] * len(self)
        return replace(self, described=lens.apply(self.described, cameras))

    def searcher(self, engine: Engine, learned: Learned | None = None) -> Searcher:
        index = CpuIndex(self.described.vectors.shape[1])
        return replace(engine, index=index).searcher(fill(index, self.described), learned)


def measured(
    searcher: Searcher,
    queries: Crops,
    gallery: Crops,
    rerank: bool = False,
    asked: Iterable[Descriptors] | None = None,
) -> tuple[float, float]:
    """Rank-1 and mAP. `asked` replaces each query's own descriptor."""
    searcher = replace(searcher, calibration=None)
    asked = queries.each() if asked is None else asked
    rankings = (searcher.search(query, MAX_TOP_K, Filter(), rerank).keys for query in asked)
    result = accuracy(rankings, queries.labels, gallery.labels)
    return result.cmc[0], result.mean_ap


def figures(*arguments: Any, **options: Any) -> str:
    return "{:.1f} / {:.1f}".format(*measured(*arguments, **options))
