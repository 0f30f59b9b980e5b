"""Standing queries: showing each new crop to them, and ending them when their time is up."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import BinaryIO

import numpy as np

from index.descriptors import Descriptors
from model.runtime.pictures import Box
from service.alerts.webhook_sender import WebhookSender
from service.domain.access import Caller
from service.domain.crops import Record
from service.domain.errors import RefusalError
from service.inference.describer import Describer
from service.operations.worker import Worker
from service.search.views import View
from service.store.database import Database
from service.store.outbox import Outbox
from service.store.standing import Arrival, Hit, StandingQueries, StandingQuery
from service.store.store import Store
from service.store.webhooks import Webhooks

AT_ONCE = 256  # crops
GATHER_SECONDS = 0.2
LOOK_EVERY = 2  # seconds; for expiry, and for what a replica left undone


class Watch:
    def __init__(
        self,
        database: Database,
        store: Store,
        describer: Describer,
        view: Callable[[], View],
        sweep: Callable[[], None],
    ) -> None:
        self._store, self._describer, self._view, self._sweep = store, describer, view, sweep
        self._queries, self._described = StandingQueries(database), dict[str, Descriptors]()
        self.webhooks, self.outbox = Webhooks(database), Outbox(database)
        self._courier = WebhookSender(self.outbox, store)
        self._in_use = False
        self._chore = Worker("standing queries", self._look, GATHER_SECONDS, LOOK_EVERY)

    def close(self) -> None:
        self._chore.close()
        self._courier.chore.close()

    def notice(self) -> None:
        if self._in_use:
            self._chore.wake()

    def all(self) -> list[StandingQuery]:
        return [query for query, _ in self._queries.all()]

    def start(
        self,
        query: StandingQuery,
        files: Sequence[BinaryIO],
        box: Box | None,
        by: Caller,
        digests: list[str],
    ) -> StandingQuery:
        """A stored crop is named, not copied, so that deleting it leaves nothing behind."""
        if query.min_score is None and self._view().searcher.calibration is None:
            raise RefusalError("min_score: it is needed, as this model gives no verdict")
        for crop_id in query.gallery_id:
            self._store.record(crop_id)
        started = self._queries.start(query, self._describer.to_keep(files, box), by, digests)
        self._in_use = True
        return started

    def cancel(self, query_id: str, by: Caller) -> None:
        self._queries.cancel(query_id, by)
        self._sweep()

    def _look(self) -> bool:
        arrivals = self._queries.arrivals(AT_ONCE)  # first, so that no query of theirs is missed
        queries = self._queries.all()
        self._in_use = bool(queries)
        self._described = {
            q.id: self._described[q.id] for q, _ in queries if q.id in self._described
        }
        if arrivals:
            with suppress(RefusalError):  # the gallery is being embedded again, and they can wait
                hits = list(self._hits(queries, arrivals))
                self._queries.settle(max(arrivals.values()).position, hits)
                self._courier.chore.wake()
                if len(arrivals) == AT_ONCE:
                    return True
        if queries:
            self._end_spent(queries)
        return False

    def _end_spent(self, queries: list[tuple[StandingQuery, int]]) -> None:
        """A query is still shown the crops that came before its time was up."""
        now = datetime.now(UTC)
        shown_until = min([now, *(each.time for each in self._queries.arrivals(1).values())])
        for query, _ in queries:
            if query.expires <= shown_until:
                self._queries.lapse(query.id, "expired")
                self._sweep()
            elif query.gallery_id and not (
                len(self._store.keys_of(query.gallery_id)) or self._queries.pictures(query.id)
            ):
                self._queries.lapse(query.id, "its crops were deleted")

    def _hits(
        self, queries: list[tuple[StandingQuery, int]], arrivals: dict[str, Arrival]
    ) -> Iterator[Hit]:
        view = self._view()
        found = self._store.records(self._store.keys_of([*arrivals]))
        stored = self._store.descriptors(np.array([*found], np.int64))
        records: list[Record] = [found[key] for key in stored.keys.tolist()]
        crops = view.lens.apply(stored.described, stored.cameras)
        for query, after in queries:
            in_time = {
                crop
                for crop, arrival in arrivals.items()
                if arrival.position > after and arrival.time < query.expires
            }
            rows = np.flatnonzero([r.id in in_time and query.covers(r.camera_id) for r in records])
            if len(rows) and len(person := self._person(query, view)):
                scores, sure = view.searcher.screen(person.combined(), crops[rows])
                if query.min_score is not None:
                    sure = (scores >= query.min_score) & (True if sure is None else sure)
                if sure is None:
                    self._queries.lapse(query.id, "the new model gives no verdict")
                    self._sweep()
                    continue
                for place in np.flatnonzero(sure):
                    yield Hit(query, records[rows[place]], round(float(scores[place]), 6))

    def _person(self, query: StandingQuery, view: View) -> Descriptors:
        stored = self._store.descriptors(self._store.keys_of(query.gallery_id))
        if query.id not in self._described:
            pictures = self._queries.pictures(query.id)
            nothing = stored.described[:0]
            self._described[query.id] = (
                self._describer.describe_stored(pictures) if pictures else nothing
            )
        pictured = self._described[query.id]
        described = Descriptors.concatenate([stored.described, pictured])
        return view.lens.apply(described, [*stored.cameras, *[None] * len(pictured)])
