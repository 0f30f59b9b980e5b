"""Accuracy on a labelled test set, by the embedding and search code that `/query` uses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from index.descriptors import Descriptors, Keys
from index.metrics import Accuracy, Labels, accuracy
from index.protocol import Entries, Filter, Index
from index.search import MAX_TOP_K, Searcher
from model.datasets.samples import Sample
from model.runtime.embedder import Embedder
from model.runtime.pictures import read_pixels
from service.errors import ServiceError

CHUNK = 128

Advance = Callable[[int], None]  # told how many more crops or queries are done


def labels_of(samples: Sequence[Sample]) -> Labels:
    return Labels(np.array([s.person for s in samples]), np.array([s.view for s in samples]))


def check_test_set(queries: Sequence[Sample], gallery: Sequence[Sample]) -> None:
    views: dict[str, set[str]] = {}
    for sample in gallery:
        views.setdefault(sample.person, set()).add(sample.view)
    if not any(views.get(query.person, set()) - {query.view} for query in queries):
        raise ServiceError(
            "nothing to measure: no query's person is in the gallery from another camera"
        )


def describe(embedder: Embedder, samples: Sequence[Sample], advance: Advance) -> Descriptors:
    manifest, parts = embedder.manifest, []
    for start in range(0, len(samples), CHUNK):
        paths = [sample.path for sample in samples[start : start + CHUNK]]
        pixels = [read_pixels(p, manifest.height, manifest.width, manifest.resize) for p in paths]
        outputs = embedder.embed(np.stack(pixels))
        parts.append(Descriptors(outputs.vectors, outputs.stripes))
        if not parts[-1].finite().all():
            bad = paths[parts[-1].finite().argmin()]
            raise ServiceError(f"the model gives no finite descriptor for {bad}")
        advance(len(paths))
    return Descriptors.concatenate(parts)


@dataclass(frozen=True)
class Trial:
    """A gallery held in memory, and the queries to put to it."""

    searcher: Searcher
    queries: Descriptors
    gallery: Descriptors

    @classmethod
    def on(
        cls, index: Index, queries: Descriptors, gallery: Descriptors, stripe_share: float
    ) -> "Trial":
        rows = np.arange(len(gallery))
        index.add(Entries(rows, gallery.vectors, [None] * len(rows), np.zeros_like(rows)))
        return cls(
            Searcher(index, lambda keys: (keys, gallery[keys]), stripe_share), queries, gallery
        )

    def rankings(self, rerank: bool, advance: Advance) -> Iterator[Keys]:
        """The longest answer that `/query` gives, then the rest of the gallery by cosine."""
        for row in range(len(self.queries)):
            query = self.queries[row : row + 1]
            head = self.searcher.search(query, MAX_TOP_K, Filter(), rerank).keys
            order = np.argsort(-(self.gallery.vectors @ query.vectors[0]))
            yield np.concatenate([head, order[~np.isin(order, head)]])
            advance(1)

    def measure(self, queries: Labels, gallery: Labels, rerank: bool, advance: Advance) -> Accuracy:
        return accuracy(self.rankings(rerank, advance), queries, gallery)
