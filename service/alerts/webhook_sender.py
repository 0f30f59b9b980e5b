"""Sending events to webhooks, signed as the Standard Webhooks specification has it."""

import base64
import hmac
import json
import logging
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx

from service.store.database import Database
from service.store.inbox import Inbox
from service.store.outbox import Event, Outbox
from service.store.webhooks import SECRET_PREFIX, Webhooks

log = logging.getLogger(__name__)

AT_ONCE = 8  # to each webhook, so that one that hangs holds up no other
THREADS = 512
TIMEOUT = 10  # seconds, as are the rest
FIRST_WAIT, LONGEST_WAIT, GIVE_UP = 1.0, 600, 24 * 3600
GONE = "the webhook answered 410, and gets nothing until an admin sets it again"


class Answer(NamedTuple):
    error: str | None
    retry_after: float = 0


class WebhookSender:
    def __init__(self, database: Database) -> None:
        self._outbox, self._inbox = Outbox(database), Inbox(database)
        self._webhooks = Webhooks(database)
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="webhook")
        self._in_flight, self._lock = Counter[str](), threading.Lock()
        self.due = threading.Event()  # `dispatch` has work to do

    def close(self) -> None:
        self._pool.shutdown()

    def dispatch(self) -> None:
        """Start sending the events that are due. It waits for no webhook."""
        with self._lock:
            for event in self._outbox.claim(AT_ONCE, self._in_flight):
                self._in_flight[event.webhook] += 1
                self._pool.submit(self._run, event)

    def send_test(self, name: str) -> str | None:
        """Returns what went wrong, if anything."""
        body = _body("webhook.test", datetime.now(UTC), {"webhook": name})
        return self._post(uuid.uuid4().hex, self._webhooks.address(name), body).error

    @cached_property
    def _http(self) -> httpx.Client:
        """It follows no redirect and uses no proxy: an event goes only where an admin said."""
        transport = httpx.HTTPTransport(limits=httpx.Limits(max_connections=None))
        return httpx.Client(timeout=TIMEOUT, transport=transport)

    def _run(self, event: Event) -> None:
        try:
            self._deliver(event)
        except Exception:  # the event is sent again when its lease is over
            log.exception("An event's outcome could not be stored")
        with self._lock:
            self._in_flight[event.webhook] -= 1
        self.due.set()

    def _deliver(self, event: Event) -> None:
        if not (alert := self._inbox.alert(event.id)):  # its crop was deleted first
            return self._outbox.drop(event)
        data = alert.model_dump(mode="json", include={"standing_query", "match"})
        body = _body("person.sighted", alert.time, data)
        error, retry_after = Answer(GONE) if event.disabled else self._post(event.id, event, body)
        left = alert.time.timestamp() + GIVE_UP - time.time()
        if error and error != GONE and left > 0:
            pause = min(retry_after, left)
            wait = max(min(FIRST_WAIT * 2 ** min(event.attempts, 30), LONGEST_WAIT), pause)
            return self._outbox.postpone(event, error, wait, pause)
        return self._outbox.finish(event, alert.match.id, error, disable=error == GONE)

    def _post(self, event_id: str, webhook: Any, body: bytes) -> Answer:
        """The reply's body is never read."""
        now = str(int(time.time()))
        key = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
        signature = hmac.digest(key, f"{event_id}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with self._http.stream("POST", webhook.url, content=body, headers=headers) as reply:
                if reply.is_success or reply.status_code == HTTPStatus.GONE:
                    return Answer(None if reply.is_success else GONE)
                asked = _seconds(reply.headers.get("retry-after", ""))
                return Answer(f"the webhook answered {reply.status_code}", asked)
        except (httpx.HTTPError, UnicodeError) as error:  # the second is a host name's
            return Answer(f"no answer from the webhook ({type(error).__name__})")


def _body(kind: str, moment: datetime, data: dict[str, Any]) -> bytes:
    return json.dumps({"type": kind, "timestamp": moment.isoformat(), "data": data}).encode()


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return 0
