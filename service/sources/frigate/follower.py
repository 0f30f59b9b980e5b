"""One crop for each person's event, once it has ended and its best snapshot is final.

MQTT makes it quick. Listing Frigate's events makes it whole: at the start, after every outage,
and now and then besides, as MQTT may drop a message without a sign.
"""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from service.client.http import Client
from service.domain.errors import ServiceError
from service.sources.frigate.api import FrigateApi, FrigateDownError
from service.sources.frigate.broker import Broker
from service.sources.frigate.events import Event
from service.sources.ledger import Ledger
from service.sources.sending import IngestResult, send_batch

RETRY = 1.0  # seconds, as are the rest
LIST_EVERY = 60
SNAPSHOT_WAIT = 30  # Frigate announces an event's end before it stores it
OVERLAP = 3600  # an event may be listed long after its start, as when it enters a required zone
FLOOR = " floor"  # in the ledger, beside events' ids: every event that started before is done
SINCE = " since"


class Follower:
    def __init__(
        self,
        api: FrigateApi,
        ledger: Ledger,
        since: float | None,
        site: str,
        say: Callable[[str], None],
    ) -> None:
        self._api, self._ledger, self._site, self._say = api, ledger, site, say
        self._waiting: dict[str, tuple[Event, float]] = {}  # with when to give up on its snapshot
        self._rejected: dict[str, float] = {}  # not in the ledger, so a new run tries them again
        if since is not None and since != ledger.entries.get(SINCE):  # once, not at each restart
            ledger.write({FLOOR: since, SINCE: since})
        if FLOOR not in ledger.entries:
            ledger.write({FLOOR: time.time()})

    def follow(self, broker: Broker, client: Client) -> Iterator[IngestResult | None]:
        """None marks a moment with nothing in flight."""
        list_at, down = 0.0, False
        while True:
            try:
                if time.monotonic() >= list_at:
                    yield from self._catch_up(client)
                    list_at = time.monotonic() + LIST_EVERY
                for event, _ in list(self._waiting.values()):
                    yield from self._take(event, client)
                down = False
            except FrigateDownError as error:
                if not down:
                    self._say(f"Waiting for Frigate: {error}")
                list_at, down = 0, True
                time.sleep(RETRY)
            yield None
            with suppress(queue.Empty):
                news = broker.news.get(timeout=RETRY)
                while not isinstance(news, ServiceError):
                    if news is None:
                        list_at = 0
                    else:
                        self._waiting.setdefault(news.id, (news, 0))
                    news = broker.news.get_nowait()
                raise news

    def _catch_up(self, client: Client) -> Iterator[IngestResult]:
        self._api.check_version()  # each time, as Frigate may be upgraded while this runs
        floor = newest = self._ledger.entries[FLOOR]
        unfinished = []
        for event in self._api.events(after=floor):
            newest = event.start
            if event.ended:
                yield from self._take(event, client)
            if not self._is_done(event):
                unfinished.append(event.start - 1)
        floor = max(floor, min([min(newest, time.time()) - OVERLAP, *unfinished]))
        self._ledger.write({FLOOR: floor})
        old = {name for name, start in self._ledger.entries.items() if start < floor - OVERLAP}
        self._ledger.strike(old - {SINCE})
        self._rejected = {name: at for name, at in self._rejected.items() if at >= floor - OVERLAP}

    def _is_done(self, event: Event) -> bool:
        return event.id in self._ledger.entries or event.id in self._rejected

    def _take(self, event: Event, client: Client) -> Iterator[IngestResult]:
        if self._is_done(event):
            self._waiting.pop(event.id, None)
        elif fate := self._send(event, client):
            note = self._rejected.update if fate.status == "rejected" else self._ledger.write
            note({event.id: event.start})
            self._waiting.pop(event.id, None)
            yield fate

    def _send(self, event: Event, client: Client) -> IngestResult | None:
        name = f"event {event.id}"
        if not event.has_snapshot:
            return IngestResult(
                name, "skipped", "events with no snapshot; are Frigate's snapshots enabled?"
            )
        if (snapshot := self._api.snapshot(event)) is None:
            deadline = (
                self._waiting.get(event.id, (event, 0))[1] or time.monotonic() + SNAPSHOT_WAIT
            )
            self._waiting[event.id] = event, deadline
            cause = "Frigate gives no clean snapshot of it; is snapshots.clean_copy turned off?"
            return IngestResult(name, "rejected", cause) if time.monotonic() > deadline else None
        try:
            crop = event.crop(snapshot, self._site + self._api.page_of(event))
        except (OSError, ValueError, OverflowError) as error:
            return IngestResult(name, "rejected", f"its snapshot can't be cut: {error}")
        return send_batch(client, [crop])[0]
