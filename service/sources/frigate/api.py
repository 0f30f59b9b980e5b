"""Frigate's HTTP side."""

import re
import ssl
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from service.domain.errors import ServiceError
from service.sources.frigate.events import Event

PAGE = 200
OLDEST = (0, 14)  # the first version to serve clean snapshots
FIRST_WITH_EXPLORE = (0, 15)
FIRST_WITH_WEBP = (0, 17)  # older versions serve the clean snapshot only as a PNG
NEWEST_CHECKED = (0, 18)


class FrigateDownError(Exception):
    pass


class FrigateApi:
    def __init__(self, url: str, ca_file: Path | None = None) -> None:
        """A user and password in `url` are for Frigate's login, and go nowhere else."""
        try:
            given = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL:
            raise ServiceError(
                "write Frigate's address as https://USER:PASSWORD@HOST:8971"
            ) from None
        self._login = {"user": given.username, "password": given.password}
        self.site = str(given.copy_with(userinfo=b"")).rstrip("/").removesuffix("/api")
        self._version = NEWEST_CHECKED
        try:
            trusted = ssl.create_default_context(cafile=ca_file)
        except ssl.SSLError:
            raise ServiceError(f"--ca-file: {ca_file} holds no certificate in PEM format") from None
        trusted.check_hostname = not ca_file  # Frigate's own certificate names no host
        self._http = httpx.Client(
            base_url=f"{self.site}/api", timeout=30, verify=trusted, trust_env=False
        )

    def close(self) -> None:
        self._http.close()

    def check_version(self) -> None:
        """Learn Frigate's version, which decides the addresses to use, and refuse an old one.

        Where a proxy hides the version, it is taken to be the newest.
        """
        found = re.match(r"(\d+)\.(\d+)\.", self._get("/version").text)
        self._version = (int(found[1]), int(found[2])) if found else NEWEST_CHECKED
        if self._version < OLDEST:
            has, needs = (".".join(map(str, version)) for version in (self._version, OLDEST))
            raise ServiceError(
                f"{self.site} is Frigate {has}, which serves no clean snapshots; "
                f"upgrade it to {needs} or later"
            )

    def page_of(self, event: Event) -> str:
        """Return the path at which a browser shows the event."""
        if self._version < FIRST_WITH_EXPLORE:
            return f"/api/events/{quote(event.id, safe='')}/snapshot.jpg"
        return f"/explore?event_id={quote(event.id, safe='')}"

    def events(self, after: float) -> Iterator[Event]:
        """Every person's that started later, oldest first. Some come twice."""
        limit = PAGE
        while True:
            asked = {"labels": "person", "sort": "date_asc", "after": after, "limit": limit}
            try:
                page = [Event.of_listing(each) for each in self._get("/events", asked).json()]
            except ValueError, KeyError, TypeError, AttributeError:
                raise ServiceError(f"{self.site} doesn't list events as Frigate does") from None
            yield from page
            if len(page) < limit:
                return
            # `after` leaves out its own moment, which people in one frame share.
            earlier = [event.start for event in page if event.start < page[-1].start]
            after, limit = (earlier[-1], PAGE) if earlier else (after, 2 * limit)

    def snapshot(self, event: Event) -> bytes | None:
        """The whole frame with nothing drawn on it, or None if Frigate lacks it."""
        suffix = "png" if self._version < FIRST_WITH_WEBP else "webp"
        reply = self._get(f"/events/{quote(event.id, safe='')}/snapshot-clean.{suffix}")
        return reply.content if reply.is_success else None

    def _get(self, path: str, asked: dict[str, Any] | None = None) -> httpx.Response:
        try:
            reply = self._http.get(path, params=asked)
            if reply.status_code == HTTPStatus.UNAUTHORIZED and self._login["user"]:
                reply = self._http.post("/login", json=self._login)  # its cookie is the token
                if reply.is_success:
                    reply = self._http.get(path, params=asked)
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ServiceError(
                    f"{self.site}'s certificate is unknown; give --ca-file"
                ) from None
            raise FrigateDownError(f"no answer from {self.site} ({error})") from None
        if reply.status_code == HTTPStatus.UNAUTHORIZED:
            raise ServiceError(f"{self.site} needs a login: put a right USER:PASSWORD@ in its URL")
        if reply.is_server_error or reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            raise FrigateDownError(f"{self.site} answered {reply.status_code}")
        return reply
