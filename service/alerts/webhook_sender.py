"""Sending events to webhooks, signed as the Standard Webhooks specification has it."""

import base64
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import httpx

from service.domain.errors import UnknownCropError
from service.domain.times import from_microseconds
from service.operations.worker import Worker
from service.store.outbox import Event, Outbox
from service.store.store import Store
from service.store.webhooks import SECRET_PREFIX

AT_ONCE = 16
TIMEOUT = 10  # seconds, as are the rest
LOOK_EVERY = 2
FIRST_WAIT, LONGEST_WAIT, GIVE_UP = 1.0, 600, 24 * 3600


class WebhookSender:
    def __init__(self, outbox: Outbox, store: Store) -> None:
        self._outbox, self._store = outbox, store
        self.chore = Worker("webhooks", self._round, every=LOOK_EVERY)

    @cached_property
    def _http(self) -> httpx.Client:
        """It follows no redirect and uses no proxy: an event goes only where an admin said."""
        return httpx.Client(timeout=TIMEOUT, transport=httpx.HTTPTransport())

    def _round(self) -> bool:
        if events := self._outbox.claim(AT_ONCE):
            with ThreadPoolExecutor(AT_ONCE) as pool:
                list(pool.map(self._deliver, events))
        return len(events) == AT_ONCE

    def _deliver(self, event: Event) -> None:
        try:
            error = self._post(event, self._body(event))
        except UnknownCropError:
            return self._outbox.finish(event, "its crop was deleted first")
        if error and time.time() < event.facts["time"] / 1e6 + GIVE_UP:
            wait = min(FIRST_WAIT * 2**event.attempts, LONGEST_WAIT)
            return self._outbox.postpone(event, error, wait)
        return self._outbox.finish(event, error)

    def _body(self, event: Event) -> bytes:
        facts = event.facts
        match = self._store.record(facts["crop"]).model_dump(mode="json") | {
            "score": facts["score"]
        }
        data = {"standing_query": {"id": event.query, "name": facts["name"]}, "match": match}
        moment = from_microseconds(facts["time"]).isoformat()
        return json.dumps({"type": "person.sighted", "timestamp": moment, "data": data}).encode()

    def _post(self, event: Event, body: bytes) -> str | None:
        """What went wrong, if anything. The reply's body is never read."""
        now, key = str(int(time.time())), base64.b64decode(event.secret.removeprefix(SECRET_PREFIX))
        signature = hmac.digest(key, f"{event.id}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with self._http.stream("POST", event.url, content=body, headers=headers) as reply:
                return None if reply.is_success else f"the webhook answered {reply.status_code}"
        except (httpx.HTTPError, UnicodeError) as error:  # the second is a host name's
            return f"no answer from the webhook ({type(error).__name__})"
