"""Adding, searching and deleting crops. Every method may be called from any thread."""

import io
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import compress, islice
from typing import Any, BinaryIO

import numpy as np

from index.adaptation.site_transform import SiteTransform
from index.descriptors import Descriptors
from index.engines.protocol import Filter, Grouping, SharedIndex
from index.scoring.search import Ranking
from model.runtime.embedder import Outputs
from model.runtime.pictures import Box
from service.alerts.standing_queries import Watch
from service.domain.access import Caller
from service.domain.crops import Comparison, Match, Outcome, Record
from service.domain.errors import RefusalError
from service.gallery.corrector import Corrector
from service.inference.batcher import Batcher, descriptors_of, gathered
from service.inference.describer import NO_DESCRIPTOR, Describer
from service.inference.engine import Engine
from service.ingest.decoding import Intake, Ready, Upload
from service.operations import metrics
from service.operations.retention import Janitor
from service.operations.worker import Worker
from service.search.adaptation import Adapter, Report, saved_lens
from service.search.explanation import Explanation
from service.search.index_sync import IndexSync
from service.search.reembedding import Reembedding
from service.search.typos import check_cameras, check_deletion, check_selection
from service.search.views import View
from service.store.audit import Entry
from service.store.change_log import ChangeLog
from service.store.database import Database
from service.store.selection import Selection
from service.store.site import Site
from service.store.standing import StandingQuery
from service.store.store import NewCrop, Store

log = logging.getLogger(__name__)

FOLLOW_SECONDS = 0.5  # between looks at what other servers have done
DECODED_AT_ONCE = 32  # crops that go to the network while the rest of their request is decoded


@dataclass(frozen=True)
class Person:
    files: Sequence[BinaryIO]
    box: Box | None
    gallery_ids: Sequence[str]


@dataclass(frozen=True)
class Query:
    person: Person
    camera_id: str | None  # that took the person's pictures
    where: Filter
    top_k: int
    rerank: bool
    min_score: float | None
    group_by: Grouping | None


class Timings(dict[str, float]):
    """Milliseconds, by stage."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        self[name] = round(1000 * seconds, 2)
        metrics.STAGE_SECONDS.labels(f"query_{name}").observe(seconds)


class Gallery:
    def __init__(
        self,
        database: Database,
        engine: Engine,
        retention: timedelta | None = None,
        correct_cameras: bool = True,
    ) -> None:
        self.engine = engine
        self.manifest = manifest = engine.embedder.manifest
        self.store = store = Store(database, manifest)
        self._intake, self._batcher = Intake(manifest), Batcher(engine.embedder)
        self.describer = Describer(self._intake, self._batcher)

        site = Site(database, manifest.id)
        if site.drop_other_models():
            log.warning(
                "The learned metric was another model's, and is dropped: run `passerby adapt`"
            )
        corrector = Corrector(site, store) if correct_cameras else None
        lens = saved_lens(site, corrector)
        self.finder = finder = IndexSync(engine, store, ChangeLog(database, manifest), lens)
        self.adapter = Adapter(site, store, finder, corrector, manifest.stripe_share)

        alone = not (database.shared or isinstance(engine.index, SharedIndex))
        indexed = len(finder)
        # Counting the outdated reads every descriptor, which an index that is whole makes needless.
        outdated = 0 if alone and indexed == store.count(Selection()) else store.count_outdated()
        self.janitor = Janitor(database, store, finder, retention)
        self.renewal = Reembedding(store, outdated, self.describer.describe_stored, self._renewed)
        if not outdated:
            self.adapter.notice(indexed)
        self.watch = Watch(database, store, self.describer, self.view, self.janitor.wake)
        self._followers = []
        if not alone:
            works = {"follower": finder.follow, "lens": self.adapter.follow}
            self._followers = [Worker(name, works[name], every=FOLLOW_SECONDS) for name in works]

    def close(self) -> None:
        for follower in self._followers:
            follower.close()
        for part in (self.watch, self.renewal, self.adapter, self.janitor, self._batcher):
            part.close()

    def check_ready(self) -> None:
        self.renewal.check_done()
        self.finder.current()
        self.finder.catch_up()

    def view(self) -> View:
        """Of the whole gallery, or a refusal."""
        self.renewal.check_done()
        return self.finder.current()

    def add(self, uploads: Sequence[Upload | RefusalError]) -> list[Outcome | RefusalError]:
        """One result for each upload. Created crops are on disk and searchable on return."""
        results: dict[int, Outcome | RefusalError] = {}
        new: dict[int, NewCrop] = {}
        pieces: list[Future[Outputs]] = []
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
            described = descriptors_of(gathered(pieces))
            finite = described.finite()
            results |= {place: RefusalError(NO_DESCRIPTOR) for place in new}
            places = list(compress(new, finite))
            with metrics.STAGE_SECONDS.labels("store").time():
                stored = self.store.add([new[place] for place in places], described[finite])
            results |= zip(places, stored, strict=True)
        self.finder.written()
        self.watch.notice()
        if not self.renewal.progress:
            self.adapter.notice(len(new))
        return [results[place] for place in range(len(uploads))]

    def delete(self, selection: Selection, by: Caller, asked: dict[str, Any]) -> int:
        check_deletion(selection, self.store)
        return self.janitor.delete(selection, by, asked)

    def count_doomed(self, selection: Selection) -> int:
        check_deletion(selection, self.store)
        return self.store.count(selection)

    def label(self, ids: Sequence[str], label: str | None, whole_tracks: bool, by: Caller) -> int:
        def witness(before: dict[str, str | None]) -> Entry:
            replaced = {crop: old for crop, old in before.items() if old not in (None, label)}
            details: dict[str, Any] = {"label": label, "count": len(before), "ids": sorted(before)}
            return Entry.of(by, "label", **details | ({"replaced": replaced} if replaced else {}))

        return self.store.label(ids, label, whole_tracks, witness)

    def adapt(self, by: Caller) -> Report:
        self.renewal.check_done()
        return self.adapter.learn(by)

    def page(
        self, selection: Selection, cursor: int, limit: int, newest_first: bool
    ) -> tuple[list[Record], int | None]:
        check_selection(selection, self.store)
        return self.store.page(selection, cursor, limit, newest_first)

    def query(self, query: Query) -> tuple[list[Match], Timings]:
        timings, view = Timings(), self.view()
        check_cameras(query.where, self.store, query.camera_id)
        with timings.stage("total"):
            with timings.stage("embed"):
                person = self._describe(query, view.lens)
            with timings.stage("search"):
                ranking = view.searcher.search(
                    person, query.top_k, query.where, query.rerank, query.group_by
                )
            with timings.stage("records"):
                matches = self._matches(ranking, query)
        return matches, timings

    def stand(
        self, query: StandingQuery, person: Person, by: Caller, digests: list[str]
    ) -> StandingQuery:
        check_cameras(Filter(frozenset(query.camera), frozenset(query.exclude_camera)), self.store)
        return self.watch.start(query, person.files, person.box, by, digests)

    def verify(self, files: Sequence[BinaryIO]) -> Comparison:
        """Two pictures, judged with no gallery to go by."""
        return self._compare(self.describer.describe(files, box=None, urgent=True))

    def explain(self, pair: Person) -> Explanation:
        """Regions are not stored, so a stored crop goes through the network again."""
        pictures: list[tuple[BinaryIO, Box | None]] = [(file, pair.box) for file in pair.files]
        pictures += [(io.BytesIO(self.store.image(each).data), None) for each in pair.gallery_ids]
        outputs = self.describer.outputs(pictures, urgent=True)
        return Explanation.of(self._compare(descriptors_of(outputs)), outputs)

    def _describe(self, query: Query, lens: SiteTransform) -> Descriptors:
        person = query.person
        stored = map(self.store.descriptor, person.gallery_ids)
        parts = [lens.apply(each.described, each.cameras) for each in stored]
        if person.files:
            described = self.describer.describe(person.files, person.box, urgent=True)
            parts.append(lens.apply(described, [query.camera_id] * len(described)))
        return Descriptors.concatenate(parts)

    def _compare(self, pair: Descriptors) -> Comparison:
        view = self.finder.view
        pair = view.lens.apply(pair, [None, None])
        score, is_match = view.searcher.compare(pair[:1], pair[1:])
        return Comparison(score=round(score, 6), is_match=is_match, model=self.manifest.title)

    def _matches(self, ranking: Ranking, query: Query) -> list[Match]:
        records = self.store.records(ranking.keys)
        matches: list[Match] = []
        for place, key in enumerate(ranking.keys.tolist()):
            score = round(float(ranking.scores[place]), 6)
            if key in records and (query.min_score is None or score >= query.min_score):
                record = records[key]
                is_match = None if ranking.verdicts is None else bool(ranking.verdicts[place])
                span = self.store.span(record, query.where) if query.group_by == "track" else None
                rank = len(matches) + 1
                matches.append(
                    Match(rank=rank, score=score, is_match=is_match, span=span, **vars(record))
                )
        return matches

    def _renewed(self, done: bool) -> None:
        self.finder.catch_up()
        self.janitor.wake()
        if done:
            self.adapter.notice(len(self.finder))
