"""Finding a person, and comparing two pictures. Every method may be called from any thread."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from index.descriptors import Descriptors, Floats
from index.scoring.search import Ranking, Wanted
from service.domain.errors import RefusalError, UnknownCropError
from service.domain.matches import Comparison, Match, verdict_name
from service.inference.describer import Shown
from service.operations import metrics
from service.search.explanation import Explanation
from service.search.served import ServedModel, ServedModels
from service.search.typos import check_cameras
from service.search.views import View
from service.store.cameras import Cameras
from service.store.crops import Crops
from service.store.database import Database


@dataclass(frozen=True)
class Person:
    pictures: Sequence[Shown] = ()
    gallery_ids: Sequence[str] = ()
    camera_id: str | None = None  # that took the pictures


@dataclass(frozen=True)
class Query:
    person: Person
    wanted: Wanted
    min_score: float | None = None


class Timings(dict[str, float]):
    """Milliseconds, by stage."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        self[name] = round(1000 * seconds, 2)
        metrics.STAGE_SECONDS.labels(f"query_{name}").observe(seconds)


class Found(NamedTuple):
    matches: list[Match]
    model: str
    timings: Timings


class Search:
    def __init__(self, database: Database, models: ServedModels) -> None:
        self._models, self._crops, self._cameras = models, Crops(database), Cameras(database)

    def query(self, query: Query) -> Found:
        timings, (model, view) = Timings(), self._models.searchable()
        self._check(query, view)
        with timings.stage("total"):
            with timings.stage("embed"):
                person = self._describe(query.person, model, view)
            with timings.stage("search"):
                ranking = view.searcher.search(person, query.wanted)
            with timings.stage("records"):
                matches = self._matches(ranking, query)
        return Found(matches, model.manifest.title, timings)

    def embed(self, pictures: Sequence[Shown]) -> tuple[Floats, str]:
        """The model's own vectors, with its title."""
        model = self._models.current
        return model.describer.outputs(pictures, urgent=False)[0].vectors, model.manifest.title

    def verify(self, pictures: Sequence[Shown]) -> Comparison:
        model = self._models.current
        return _compare(model, model.describer.describe(pictures, urgent=True), [None, None])

    def explain(self, pair: Person) -> Explanation:
        """Regions are not stored, so a stored crop goes through the network again."""
        model = self._models.current
        stored = [(self._crops.image(crop_id).data, None) for crop_id in pair.gallery_ids]
        cameras = [pair.camera_id] * len(pair.pictures)
        cameras += [self._crops.record(crop_id).camera_id for crop_id in pair.gallery_ids]
        outputs, described = model.describer.outputs([*pair.pictures, *stored], urgent=True)
        return Explanation.of(_compare(model, described, cameras), outputs)

    def _check(self, query: Query, view: View) -> None:
        check_cameras(query.wanted.where, self._cameras, query.person.camera_id)
        if query.wanted.least and not view.judge().ready:
            raise RefusalError("verdict: this model gives none until the gallery has more people")

    def _describe(self, person: Person, model: ServedModel, view: View) -> Descriptors:
        parts = []
        if person.gallery_ids:
            if not len(stored := view.fetch(self._crops.keys_of(person.gallery_ids))):
                raise UnknownCropError(person.gallery_ids[0])
            parts.append(stored.described)
        if person.pictures:
            described = model.describer.describe(person.pictures, urgent=True)
            parts.append(view.transform.apply(described, [person.camera_id] * len(described)))
        return Descriptors.concatenate(parts)

    def _matches(self, ranking: Ranking, query: Query) -> list[Match]:
        records, spans = self._crops.records(ranking.keys.tolist()), {}
        if query.wanted.group_by == "track":
            spans = self._crops.spans({r.track for r in records.values()}, query.wanted.where)
        matches: list[Match] = []
        for place, key in enumerate(ranking.keys.tolist()):
            score = round(float(ranking.scores[place]), 6)
            if key in records and (query.min_score is None or score >= query.min_score):
                verdict = verdict_name(
                    None if ranking.verdicts is None else ranking.verdicts[place]
                )
                judged = {"score": score, "verdict": verdict, "span": spans.get(records[key].track)}
                matches.append(Match(rank=len(matches) + 1, **judged, **vars(records[key])))
        return matches


def _compare(model: ServedModel, pair: Descriptors, cameras: list[str | None]) -> Comparison:
    view = model.sync.view
    pair = view.transform.apply(pair, cameras)
    score, verdict = view.searcher.compare(pair[:1], pair[1:])
    return Comparison(
        score=round(score, 6), verdict=verdict_name(verdict), model=model.manifest.title
    )
