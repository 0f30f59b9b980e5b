"""Adding, searching and deleting crops. Every method may be called from any thread."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from index.descriptors import Descriptors
from index.protocol import Filter
from index.search import Ranking
from model.runtime.pictures import Box
from service.batcher import Batcher, gathered
from service.engine import Engine
from service.errors import RefusalError
from service.gallery.cameras import check_cameras
from service.gallery.follower import Follower
from service.gallery.intake import Intake, Ready, Upload
from service.records import Comparison, Match, Outcome, Record
from service.store.store import NewCrop, Store

NO_DESCRIPTOR = "the model gives no finite descriptor for this picture"
DECODED_AT_ONCE = 32  # crops that go to the network while the rest of their request is decoded


@dataclass(frozen=True)
class Query:
    files: Sequence[BinaryIO]
    box: Box | None
    gallery_ids: Sequence[str]
    where: Filter
    top_k: int
    rerank: bool
    min_score: float | None


class Timings(dict[str, float]):
    """Milliseconds, by stage."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[name] = round(1000 * (time.perf_counter() - start), 2)


class Gallery:
    def __init__(self, database: Path, engine: Engine) -> None:
        self.engine = engine
        self.manifest = manifest = engine.embedder.manifest
        self.store = Store(database, manifest)
        self.follower = Follower(self.store, engine.index)
        self.follower.catch_up()
        self._intake = Intake(manifest)
        self._searcher = engine.searcher(self.store.descriptors)
        self._batcher = Batcher(engine.embedder)

    def close(self) -> None:
        self._batcher.close()
        self.store.close()

    def add(self, uploads: Sequence[Upload | RefusalError]) -> list[Outcome | RefusalError]:
        """One result for each upload. Created crops are on disk and searchable on return."""
        results: dict[int, Outcome | RefusalError] = {}
        new: dict[int, NewCrop] = {}
        pieces: list[Future[Descriptors]] = []
        prepared = enumerate(self._intake.prepare(uploads))
        while chunk := dict(islice(prepared, DECODED_AT_ONCE)):
            results |= {p: each for p, each in chunk.items() if isinstance(each, RefusalError)}
            ready = {p: each for p, each in chunk.items() if isinstance(each, Ready)}
            clashes = self.store.clashes([each.crop for each in ready.values()])
            results |= {place: clash for place, clash in zip(ready, clashes, strict=True) if clash}
            if places := [place for place in ready if place not in results]:
                new |= {place: ready[place].crop for place in places}
                pixels = np.stack([ready[place].pixels for place in places])
                pieces += self._batcher.submit(pixels, urgent=False)

        if new:
            described = gathered(pieces)
            finite = described.finite()
            results |= {place: RefusalError(NO_DESCRIPTOR) for place in new}
            places = list(compress(new, finite))
            stored = self.store.add([new[place] for place in places], described[finite])
            results |= zip(places, stored, strict=True)
        self.follower.catch_up()
        return [results[place] for place in range(len(uploads))]

    def delete(self, crop_id: str) -> None:
        self.store.delete(crop_id)
        self.follower.catch_up()

    def page(self, where: Filter, after: int, limit: int) -> tuple[list[Record], int | None]:
        check_cameras(where, self.store)
        return self.store.page(where, after, limit)

    def query(self, query: Query) -> tuple[list[Match], Timings]:
        check_cameras(query.where, self.store)
        timings = Timings()
        with timings.stage("total"):
            with timings.stage("embed"):
                person = [self.store.descriptor(crop_id) for crop_id in query.gallery_ids]
                if query.files:
                    person.append(self.embed(query.files, query.box, urgent=True))
            with timings.stage("search"):
                ranking = self._searcher.search(
                    Descriptors.concatenate(person), query.top_k, query.where, query.rerank
                )
            with timings.stage("records"):
                matches = self._matches(ranking, query.min_score)
        return matches, timings

    def verify(self, files: Sequence[BinaryIO]) -> Comparison:
        """Two pictures, judged with no gallery to go by."""
        pair = self.embed(files, box=None, urgent=True)
        score, is_match = self._searcher.compare(pair[:1], pair[1:])
        return Comparison(score=round(score, 6), is_match=is_match, model=self.manifest.title)

    def embed(self, files: Sequence[BinaryIO], box: Box | None, urgent: bool) -> Descriptors:
        """All of the pictures, or a refusal that names the first bad one."""
        pixels = []
        for number, file in enumerate(files, start=1):
            try:
                pixels.append(self._intake.pixels(file, box))
            except RefusalError as refusal:
                raise RefusalError(f"image {number}: {refusal}", refusal.status) from None
        described = self._batcher.embed(np.stack(pixels), urgent)
        if not described.finite().all():
            raise RefusalError(f"image {described.finite().argmin() + 1}: {NO_DESCRIPTOR}")
        return described

    def _matches(self, ranking: Ranking, min_score: float | None) -> list[Match]:
        records = self.store.records(ranking.keys)
        matches: list[Match] = []
        for place, key in enumerate(ranking.keys.tolist()):
            score = round(float(ranking.scores[place]), 6)
            if key in records and (min_score is None or score >= min_score):
                is_match = None if ranking.verdicts is None else bool(ranking.verdicts[place])
                rank = len(matches) + 1
                matches.append(
                    Match(rank=rank, score=score, is_match=is_match, **vars(records[key]))
                )
        return matches
