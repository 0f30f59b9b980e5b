"""Finding a person, and comparing two pictures. Every method may be called from any thread."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from index.descriptors import Descriptors, Floats
from index.scoring.search import Ranking, Wanted
from index.scoring.verdict import Verdict
from service.domain.errors import RefusalError
from service.domain.matches import Comparison, Match, verdict_name
from service.domain.playback import playback_url
from service.inference.describer import Shown
from service.operations import metrics
from service.search.clothing import Outfit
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
    time: int | None = None  # when it did


@dataclass(frozen=True)
class Query:
    person: Person
    wanted: Wanted
    min_score: float | None = None
    colours: Mapping[str, str] = field(default_factory=dict)  # by the part of the body
    marks: Mapping[int, bool] = field(default_factory=dict)  # by track: is it the person's?


class Timings(dict[str, float]):
    """Milliseconds, by stage."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        self[name] = round(1000 * seconds, 2)
        metrics.STAGE_SECONDS.labels(f"query_{name}").observe(seconds)


class Result(NamedTuple):
    matches: list[Match]
    model: str
    timings: Timings


class Search:
    def __init__(self, database: Database, models: ServedModels) -> None:
        self._models, self._crops, self._cameras = models, Crops(database), Cameras(database)

    def query(self, query: Query) -> Result:
        timings, (model, view) = Timings(), self._models.searchable()
        check_cameras(query.wanted.where, self._cameras, query.person.camera_id)
        outfit = Outfit(query.colours, model.manifest) if query.colours else None
        with timings.stage("total"):
            with timings.stage("embed"):
                person = self._describe(query.person, model, view)
            with timings.stage("search"):
                wanted = self._wanted(query, model, outfit)
                ranking = _rank(person, outfit, wanted, view)
            with timings.stage("records"):
                matches = self._matches(ranking, query)
        return Result(matches, model.manifest.title, timings)

    def route(self, query: Query, least: Verdict | None) -> Result:
        """One match for each track, in order of time. By default, those that are `possible`."""
        person = query.person
        if person.time is None and person.gallery_ids and not person.pictures:
            seen = self._crops.record(person.gallery_ids[0])
            person = replace(person, camera_id=seen.camera_id, time=seen.time)
        if least is None:
            judged = self._models.searchable()[1].judge().ready and (
                person.pictures or person.gallery_ids
            )
            least = Verdict.possible if judged else Verdict.unlikely
        wanted = replace(query.wanted, group_by="track", least=least)
        found = self.query(replace(query, person=person, wanted=wanted))
        found.matches.sort(key=lambda match: match.span.first if match.span else match.timestamp)
        return found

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

    def _describe(self, person: Person, model: ServedModel, view: View) -> Descriptors | None:
        parts = []
        if person.gallery_ids:
            parts.append(view.fetch(self._crops.keys_of(person.gallery_ids)).described)
        if person.pictures:
            described = model.describer.describe(person.pictures, urgent=True)
            parts.append(view.transform.apply(described, [person.camera_id] * len(described)))
        return Descriptors.concatenate(parts) if any(map(len, parts)) else None

    def _wanted(self, query: Query, model: ServedModel, outfit: Outfit | None) -> Wanted:
        """Add what the index can't test: the colours, a case's marks and the travel times."""
        wanted, person = query.wanted, query.person
        if outfit:
            wanted = replace(wanted, keep=outfit.worn_by)
        if query.marks:
            right, wrong = ([t for t, mark in query.marks.items() if mark == m] for m in (1, 0))
            where = replace(wanted.where, excluded_tracks=frozenset(wrong))
            confirmed = self._crops.keys_in_tracks(right, where)
            wanted = replace(wanted, where=where, confirmed=confirmed)
        if person.camera_id and person.time is not None:
            bonuses = partial(model.travel.times().bonuses, person.camera_id, person.time)
            wanted = replace(wanted, bonus=lambda c, scores: bonuses(c.cameras, c.times, scores))
        return wanted

    def _matches(self, ranking: Ranking, query: Query) -> list[Match]:
        records, spans = self._crops.records(ranking.keys.tolist()), {}
        if query.wanted.group_by == "track":
            spans = self._crops.spans({r.track for r in records.values()}, query.wanted.where)
        playbacks, matches = self._cameras.playbacks(), list[Match]()
        for place, key in enumerate(ranking.keys.tolist()):
            score = min(round(float(ranking.scores[place]), 6), 1)
            if key not in records or (query.min_score is not None and score < query.min_score):
                continue
            record, verdicts = records[key], ranking.verdicts
            matches.append(
                Match(
                    rank=len(matches) + 1,
                    score=score,
                    verdict=verdict_name(None if verdicts is None else verdicts[place]),
                    span=spans.get(record.track),
                    playback_url=playback_url(playbacks, record),
                    confirmed=query.marks.get(record.track, False),
                    **vars(record),
                )
            )
        return matches


def _rank(person: Descriptors | None, outfit: Outfit | None, wanted: Wanted, view: View) -> Ranking:
    if wanted.least and not (person and view.judge().ready):
        cause = "this model gives none yet" if person else "a search with no picture gives none"
        raise RefusalError(f"verdict: {cause}")
    if person:
        return view.searcher.search(person, wanted)
    if not outfit:
        raise RefusalError("image: no picture of the person is left; send one, or a gallery_id")
    return outfit.search(view, wanted)


def _compare(model: ServedModel, pair: Descriptors, cameras: list[str | None]) -> Comparison:
    view = model.sync.view
    pair = view.transform.apply(pair, cameras)
    score, verdict = view.searcher.compare(pair[:1], pair[1:])
    return Comparison(
        score=round(score, 6), verdict=verdict_name(verdict), model=model.manifest.title
    )
