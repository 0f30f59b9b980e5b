"""Labelled crops that have been through the network, and searching among them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmarks.peer import PeerEmbedder
from index.adaptation.site_transform import SiteTransform
from index.descriptors import Descriptors, Keys, Mask
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Filter
from index.metrics.ranking import Labels, accuracy
from index.metrics.verdicts import Judged
from index.scoring.search import MAX_TOP_K, Wanted
from model.datasets.samples import Sample
from model.runtime.embedder import Embedder
from model.runtime.model_file import Manifest, chosen_model, read_model_file
from service.evaluation.gallery import MemoryGallery
from service.evaluation.ranking import Change, describe, labels_of
from service.inference.engine import start_engine

CACHE = Path("~/.cache/passerby/descriptors").expanduser()
AS_IT_IS = SiteTransform()
JUDGED = 100  # matches of a query


def load_embedder(model: str, device: str = "cpu") -> Embedder:
    """`model` is a bundled model's name, a model file, or an OpenVINO file."""
    if model.endswith(".xml"):
        return PeerEmbedder(Path(model))
    return start_engine(read_model_file(chosen_model(Path(model))), device).embedder


@dataclass(frozen=True)
class Crops:
    manifest: Manifest
    described: Descriptors
    labels: Labels

    @classmethod
    def of(cls, embedder: Embedder, samples: list[Sample], change: Change | None = None) -> Self:
        """Unchanged crops are embedded once for each model, and then come from a cache."""
        manifest = embedder.manifest
        named = repr((manifest.title, embedder.precision, [str(s.path) for s in samples]))
        file = CACHE / f"{hashlib.sha256(named.encode()).hexdigest()[:16]}.npz"
        if not change and file.exists():
            return cls(manifest, Descriptors(**np.load(file)), labels_of(samples))
        described = describe(embedder, samples, lambda _: None, change)
        if not change:
            CACHE.mkdir(parents=True, exist_ok=True)
            np.savez(file, **vars(described))
        return cls(manifest, described, labels_of(samples))

    def __len__(self) -> int:
        return len(self.described)

    def __getitem__(self, rows: Keys | Mask) -> Self:
        labels = Labels(self.labels.people[rows], self.labels.cameras[rows])
        return type(self)(self.manifest, self.described[rows], labels)

    def showing(self, people: np.ndarray) -> Self:
        return self[np.isin(self.labels.people, people)]

    def firsts(self) -> Mask:
        """Each person's first crop from each camera."""
        views = np.char.add(np.char.add(self.labels.people, " "), self.labels.cameras)
        return np.isin(np.arange(len(self)), np.unique(views, return_index=True)[1])

    def one(self, row: int) -> Descriptors:
        return self.described[row : row + 1]

    def each(self) -> Iterator[Descriptors]:
        return map(self.one, range(len(self)))

    def through(self, transform: SiteTransform, cameras_known: bool = True) -> Self:
        cameras = self.labels.cameras.tolist() if cameras_known else [None] * len(self)
        return replace(self, described=transform.apply(self.described, cameras))

    def gallery(self, transform: SiteTransform | None = None, **more: Any) -> MemoryGallery:
        """With no transform it adapts to its cameras, as a server does by default."""
        index, cameras = CpuIndex(self.described.vectors.shape[1]), self.labels.cameras.tolist()
        return MemoryGallery(index, self.manifest, self.described, cameras, transform, **more)


def measured(
    queries: Crops,
    stored: Crops,
    transform: SiteTransform | None = None,
    rerank: bool = False,
    other_cameras: bool = False,
    cameras_known: bool = True,
    asked: Iterable[Descriptors] | None = None,
) -> tuple[float, float]:
    """Rank-1 and mAP. `other_cameras` leaves out each query's own camera."""
    gallery = stored.gallery(transform)
    searcher = replace(gallery.searcher, judge=None)
    cameras = queries.labels.cameras.tolist()
    rankings = (
        searcher.search(
            gallery.transform.apply(query, [camera if cameras_known else None] * len(query)),
            Wanted(MAX_TOP_K, Filter(excluded_cameras=frozenset([camera] * other_cameras)), rerank),
        ).keys
        for query, camera in zip(asked or queries.each(), cameras, strict=True)
    )
    result = accuracy(rankings, queries.labels, stored.labels)
    return result.cmc[0], result.mean_ap


def figures(*arguments: Any, **options: Any) -> str:
    return "{:.1f} / {:.1f}".format(*measured(*arguments, **options))


def judged(queries: Crops, stored: Crops, transform: SiteTransform | None = None) -> list[Judged]:
    """Each query's best verdict: for its person on another camera, or for anyone if absent."""
    gallery, results = stored.gallery(transform), []
    asked = queries.through(gallery.transform).each()
    for query, person, camera in zip(asked, *vars(queries.labels).values(), strict=True):
        own = stored.labels.people == person
        counted = own & (stored.labels.cameras != camera) if own.any() else ~own
        if counted.any():
            ranking = gallery.searcher.search(query, Wanted(JUDGED))
            verdicts = () if ranking.verdicts is None else ranking.verdicts[counted[ranking.keys]]
            results.append(Judged(bool(own.any()), int(max(verdicts, default=0))))
    return results
