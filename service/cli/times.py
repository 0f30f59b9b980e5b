"""Reads the times that people type as options, and shows times in the local zone."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Literal

from service.domain.durations import parse_duration
from service.domain.errors import ServiceError
from service.domain.times import MICROSECOND

Edge = Literal["start", "end"]

EXAMPLES = "today, yesterday, 8h (ago), 2026-03-14 or '2026-03-14 09:30'"
NAMED_DAY = re.compile(r"(today|yesterday)\b|(?=\d\d?:\d\d)")  # a time of day alone is today's
DATE = re.compile(r"\d{8}|\d+([-/.] ?)\d+\1\d+|(\d\d?[- ][a-z]+[- ]|[a-z]+ \d\d?,? )\d{4}")


def read_time(option: str, text: str, zone: str | None, local: bool = False) -> datetime:
    """Reads a date with its time of day. With no zone, it must be allowed to be `local`."""
    from dateutil.tz import tzlocal

    from service.sources.times import Clock

    try:
        clock = Clock.for_column([text], zone, None)
        if local and not zone:
            clock = replace(clock, zone=tzlocal())
        return clock.read(text.strip())
    except (ValueError, OverflowError, ServiceError) as error:
        cause = str(error).replace("give --date-order", "write the year first")
        raise ServiceError(f"{option}: {cause}") from None


def read_moment(option: str, text: str, edge: Edge | None, zone: str | None = None) -> datetime:
    """Reads a time, a length of time before now, or a day, which stands for that `edge` of it.

    What names no zone is in `zone`, or else in local time.
    """
    words = " ".join(text.lower().split())
    if (length := _length(words.removesuffix(" ago"))) or words == "now":
        return datetime.now(UTC) - (length or timedelta())
    if named := NAMED_DAY.match(words):
        day = datetime.now(_zone(zone)).date() - timedelta(named[1] == "yesterday")
        text = words = f"{day} {words[named.end() :].upper()}".strip()
    if DATE.fullmatch(words):
        return _edge_of_day(option, words, edge, zone)
    try:
        return read_time(option, text, zone, local=True)
    except ServiceError as error:
        raise ServiceError(f"{error}. It takes, for example, {EXAMPLES}.") from None


def time_field(option: str, text: str | None, edge: Edge | None) -> str | None:
    """Returns the option as the API takes it. The server decides what a blank one means."""
    return text and read_moment(option, text, edge).isoformat()


def period_fields(since: str | None, until: str | None) -> dict[str, str | None]:
    return {
        "since": time_field("--since", since, "start"),
        "until": time_field("--until", until, "end"),
    }


def expiry_field(option: str, text: str) -> str | None:
    """A length of time is left for the server to count from now, by its own clock."""
    return text if _length(text) else time_field(option, text, "end")


def local_time(stamp: str | None) -> str | None:
    """Returns one of the API's times in the local zone, in a form that --since takes."""
    if stamp:
        with suppress(OverflowError, ValueError):  # at the calendar's very start or end
            return datetime.fromisoformat(stamp).astimezone().isoformat(" ", "seconds")
    return stamp


def _length(text: str) -> timedelta | None:
    try:
        return parse_duration(text)
    except ValueError:
        return None


def _zone(name: str | None) -> tzinfo | None:
    """None stands for the local zone, as it does in `datetime`."""
    from service.sources.times import Clock

    return Clock.for_column([], name, None).zone


def _edge_of_day(option: str, text: str, edge: Edge | None, zone: str | None) -> datetime:
    if edge is None:
        raise ServiceError(f"{option}: give the time of day too, as in '{text} 09:30'")
    day = read_time(option, f"{text} 12:00", "UTC").date()
    try:
        midnight = datetime.combine(day + timedelta(edge == "end"), time(), _zone(zone))
        return midnight.astimezone(UTC) - MICROSECOND * (edge == "end")
    except OverflowError, ValueError:
        raise ServiceError(f"{option}: {day} is too far from today") from None
