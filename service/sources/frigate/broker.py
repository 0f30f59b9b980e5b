"""Frigate's MQTT side."""

import json
import queue
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from service.domain.errors import ServiceError
from service.sources.frigate.events import Event

PORTS = {"mqtt": 1883, "mqtts": 8883}
BACKLOG = 10_000  # events; the rest are found by listing


class Broker:
    """Fills `news` with people's events as they end, and with None where some may be missed."""

    def __init__(self, url: str, prefix: str, say: Callable[[str], None]) -> None:
        try:
            address = urlsplit(url if "://" in url else f"mqtt://{url}")
            self._place = address.hostname or "", address.port or PORTS[address.scheme]
            if not address.hostname or address.scheme not in PORTS:
                raise ValueError
        except ValueError, KeyError:
            raise ServiceError("write the broker as mqtt://USER:PASSWORD@HOST:1883") from None
        self.news: queue.Queue[Event | ServiceError | None] = queue.Queue(BACKLOG)
        self._prefix, self._say, self._away = prefix.rstrip("/"), say, False
        self._client = client = mqtt.Client(CallbackAPIVersion.VERSION2)
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        client.reconnect_delay_set(1, 10)
        client.on_connect, client.on_message = self._connected, self._received
        client.on_subscribe = lambda *_: self._tell(None)
        client.on_disconnect = client.on_connect_fail = self._lost
        client.connect_async(*self._place, keepalive=20)
        client.loop_start()

    def close(self) -> None:
        self._away = True
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: mqtt.Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason in ("Not authorized", "Bad user name or password"):
            self._tell(ServiceError(f"the MQTT broker refused the login: {reason}"))
        elif not reason.is_failure:
            self._away = False
            self._say(f"Following {self._prefix}/events on {self._place[0]}")
            client.subscribe([(f"{self._prefix}/{topic}", 1) for topic in ("events", "available")])

    def _lost(self, *_: Any) -> None:
        if not self._away:
            self._away = True
            self._say("Waiting for the MQTT broker at {}:{}".format(*self._place))

    def _received(self, _: mqtt.Client, __: Any, message: mqtt.MQTTMessage) -> None:
        if message.topic.endswith("/available"):
            self._tell(None)
            return
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # it isn't Frigate's
            body = json.loads(message.payload)
            after = body["after"]
            if (
                body["type"] == "end"
                and after["label"] == "person"
                and not after.get("false_positive")
            ):
                self._tell(Event.of_message(after))

    def _tell(self, news: Event | ServiceError | None) -> None:
        with suppress(queue.Full):
            self.news.put_nowait(news)
