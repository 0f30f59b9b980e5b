"""Accuracy on a labelled test set, by the embedding and search code that `/query` uses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np
from PIL import Image

from index.adaptation.site_transform import SiteTransform
from index.descriptors import Descriptors, Keys
from index.engines.protocol import LocalIndex
from index.metrics.ranking import Labels, Result, grade
from index.scoring.search import MAX_TOP_K, Wanted
from model.datasets.samples import DISTRACTOR, Sample
from model.runtime.embedder import Embedder
from model.runtime.pictures import read_crop
from model.runtime.resizing import to_pixels
from service.domain.errors import ServiceError
from service.evaluation.gallery import MemoryGallery
from service.inference.describer import descriptors_of
from service.inference.engine import Engine

CHUNK = 128

Advance = Callable[[int], None]  # told how many more crops or queries are done
Change = Callable[[Image.Image, Sample], Image.Image]  # what other cameras would have seen


def labels_of(samples: Sequence[Sample]) -> Labels:
    return Labels(np.array([s.person for s in samples]), np.array([s.view for s in samples]))


@dataclass(frozen=True)
class TestSet:
    queries: list[Sample]
    gallery: list[Sample]
    change: Change | None = None

    def __post_init__(self) -> None:
        views: dict[str, set[str]] = {}
        for sample in self.gallery:
            views.setdefault(sample.person, set()).add(sample.view)
        named = (query for query in self.queries if query.person != DISTRACTOR)
        if not any(views.get(query.person, set()) - {query.view} for query in named):
            raise ServiceError(
                "nothing to measure: no query's person is in the gallery from another camera"
            )


def crop_of(sample: Sample, change: Change | None) -> Image.Image:
    crop = read_crop(sample.path)
    return change(crop, sample) if change else crop


def describe(
    embedder: Embedder, samples: Sequence[Sample], advance: Advance, change: Change | None = None
) -> Descriptors:
    manifest, parts = embedder.manifest, []
    for chunk in batched(samples, CHUNK, strict=False):
        crops = (crop_of(sample, change) for sample in chunk)
        pixels = [to_pixels(c, manifest.height, manifest.width, manifest.resize) for c in crops]
        parts.append(descriptors_of(embedder.embed(batch := np.stack(pixels)), batch))
        if not parts[-1].finite().all():
            bad = chunk[int(parts[-1].finite().argmin())].path
            raise ServiceError(f"the model gives no finite descriptor for {bad}")
        advance(len(chunk))
    return Descriptors.concatenate(parts)


def rankings(
    gallery: MemoryGallery, queries: Descriptors, rerank: bool, advance: Advance
) -> Iterator[Keys]:
    """The longest answer that `/query` gives, then the rest of the gallery by cosine."""
    searcher, wanted = replace(gallery.searcher, judge=None), Wanted(MAX_TOP_K, rerank=rerank)
    for row in range(len(queries)):
        head = searcher.search(queries[row : row + 1], wanted).keys
        order = np.argsort(-(gallery.described.vectors @ queries.vectors[row]))
        yield np.concatenate([head, order[~np.isin(order, head)]])
        advance(1)


@dataclass(frozen=True)
class Measurement:
    model: str
    precision: str
    rerank: bool
    results: list[Result]

    @property
    def name(self) -> str:
        return f"{self.model}, {self.precision}" + (", re-ranked" if self.rerank else "")


def measure(
    engine: Engine, test: TestSet, modes: Sequence[bool], advance: Advance, adapted: bool = False
) -> Iterator[Measurement]:
    """Once for each of `modes`: with re-ranking or without.

    If `adapted`, the search is first fitted to the gallery's cameras, as a server's is.
    """
    embedder = engine.embedder
    queries = describe(embedder, test.queries, advance, test.change)
    stored = describe(embedder, test.gallery, advance, test.change)
    assert isinstance(engine.index, LocalIndex)
    cameras, transform = [s.camera for s in test.gallery], None if adapted else SiteTransform()
    gallery = MemoryGallery(engine.index, embedder.manifest, stored, cameras, transform)
    queries = gallery.transform.apply(queries, [sample.camera for sample in test.queries])
    for rerank in modes:
        ranked = rankings(gallery, queries, rerank, advance)
        results = grade(ranked, labels_of(test.queries), labels_of(test.gallery))
        yield Measurement(embedder.manifest.title, embedder.precision, rerank, results)
