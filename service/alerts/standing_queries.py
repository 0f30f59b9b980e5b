"""Standing queries: showing each new crop to them, and ending them when their time is up."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from index.descriptors import Descriptors
from index.engines.protocol import Filter, IndexDownError
from index.scoring.search import Candidates
from index.scoring.verdict import Verdict
from model.names import name_key
from service.alerts.wanted import WantedPeople
from service.domain.access import Caller
from service.domain.alerts import LIVE, Named, StandingQuery
from service.domain.audit import Entry
from service.domain.errors import NotFoundError, RefusalError, UnavailableError
from service.domain.matches import verdict_name
from service.domain.times import from_microseconds
from service.inference.describer import Shown
from service.search.served import ServedModels
from service.search.typos import check_cameras
from service.search.views import View
from service.store.cameras import Cameras
from service.store.crops import Crops
from service.store.database import Database
from service.store.inbox import Hit
from service.store.selection import Selection
from service.store.standing import Arrival, InForce, StandingStore
from service.store.wanted import Picture, pictures_of

AT_ONCE = 256  # crops
COMPARED = 512  # of the crops that a deletion takes, with the standing queries' pictures


class StandingQueries:
    def __init__(
        self, database: Database, models: ServedModels, raised: Callable[[], None]
    ) -> None:
        """`raised` is called when there may be new alerts."""
        self._database, self._models, self._raised = database, models, raised
        self._store, self._wanted = StandingStore(database), WantedPeople(database)
        self._crops, self._cameras = Crops(database), Cameras(database)
        self._in_use = False
        self.due = threading.Event()  # `look` has work to do

    def notice(self) -> None:
        """New crops have come."""
        if self._in_use:
            self.due.set()

    def all(self) -> list[InForce]:
        return self._store.all()

    def start(
        self, query: StandingQuery, shown: Sequence[Shown], inbox_only: bool, entry: Entry
    ) -> StandingQuery:
        where = Filter(frozenset(query.camera), frozenset(query.exclude_camera))
        check_cameras(where, self._cameras, query.camera_id)
        model = self._models.current
        if query.min_score is None and not model.sync.view.judge().ready:
            raise RefusalError("min_score: it is needed, as this model gives no verdict yet")
        pictures = [Picture(data, query.camera_id) for data in model.describer.to_keep(shown)]
        started = self._store.start(query, pictures, inbox_only, entry)
        self._in_use = True
        return started

    def cancel(self, query_id: str, by: Caller) -> None:
        self._store.cancel(query_id, by)

    def picture(self, query_id: str) -> Picture:
        known = any(each.query.id == query_id for each in self.all())
        if not (known and (pictures := pictures_of(self._database, query_id))):
            raise NotFoundError("standing query", "id", query_id)
        return pictures[0]

    def false_alerts(self) -> dict[str, float] | None:
        """For each verdict, how many false alerts to expect for every 10,000 passers-by."""
        judge = self._models.current.sync.view.judge()
        alerting = (Verdict.sure, Verdict.possible)
        return {v.name: round(judge.false_alerts(v), 1) for v in alerting} if judge.ready else None

    def showing(self, selection: Selection) -> list[Named]:
        """The standing queries that are about a selected person, by their name or their looks."""
        if not (queries := [each.query for each in self.all()]):
            return []
        label = selection.label and name_key(selection.label)
        found = {query.id for query in queries if query.name and name_key(query.name) == label}
        with suppress(UnavailableError, IndexDownError):  # a deletion never waits for the index
            model, view = self._models.searchable()
            crops = view.fetch(self._crops.keys(selection, COMPARED))
            for query_id, person in self._wanted.describe(queries, model, view).items():
                scores, verdicts = view.searcher.screen(person, crops.described)
                if (scores > 0.9 if verdicts is None else verdicts == Verdict.sure).any():
                    found.add(query_id)
        return [Named(id=query.id, name=query.name) for query in queries if query.id in found]

    def look(self) -> bool:
        """Show the queries the crops that have come. Returns whether more are waiting."""
        arrivals = self._store.arrivals(AT_ONCE)  # first, so that no query of theirs is missed
        queries = self.all()
        self._in_use = bool(queries)
        if arrivals:
            with suppress(UnavailableError):  # the gallery is being embedded again; they can wait
                hits: dict[bool, list[Hit]] = {True: [], False: []}
                for hit, live in self._hits(queries, arrivals):
                    hits[live].append(hit)
                self._store.settle(max(arrivals.values()).position, hits[True], hits[False])
                self._raised()
                if len(arrivals) == AT_ONCE:
                    return True
        if queries:
            self._end_expired(queries)
        return False

    def _end_expired(self, queries: list[InForce]) -> None:
        """A query is still shown the crops that came before its time was up."""
        waiting = self._store.arrivals(1).values()
        shown_until = min([datetime.now(UTC), *(each.time for each in waiting)])
        for query in (each.query for each in queries if each.query.expires <= shown_until):
            self._store.lapse(query.id, "expired")

    def _hits(
        self, queries: list[InForce], arrivals: dict[int, Arrival]
    ) -> Iterator[tuple[Hit, bool]]:
        """Each with whether it is to raise an alert, which one in old footage is not."""
        model, view = self._models.searchable()
        crops = view.fetch(np.array([*arrivals], np.int64))
        came = [arrivals[key] for key in crops.keys.tolist()]
        people = self._wanted.describe([each.query for each in queries], model, view)
        for query, after, _ in queries:
            rows = np.flatnonzero(
                [
                    arrival.position > after
                    and arrival.time < query.expires
                    and query.covers(camera)
                    for arrival, camera in zip(came, crops.cameras, strict=True)
                ]
            )
            if len(rows) and query.id in people:
                for place, hit in self._screen(query, people[query.id], crops[rows], view):
                    age = came[rows[place]].time - from_microseconds(int(crops.times[rows[place]]))
                    yield hit, query.old_footage or age <= LIVE

    def _screen(
        self, query: StandingQuery, person: Descriptors, crops: Candidates, view: View
    ) -> Iterator[tuple[int, Hit]]:
        scores, verdicts = view.searcher.screen(person, crops.described)
        if verdicts is None and query.min_score is None:
            self._store.lapse(query.id, "the new model gives no verdict")
            return
        passing = scores >= (-np.inf if query.min_score is None else query.min_score)
        passing &= True if verdicts is None else verdicts >= Verdict[query.verdict]
        for place in np.flatnonzero(passing).tolist():
            verdict = verdict_name(None if verdicts is None else verdicts[place])
            yield place, Hit(query, int(crops.keys[place]), round(float(scores[place]), 6), verdict)
