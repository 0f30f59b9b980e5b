from datetime import UTC, datetime, timedelta

import pytest

from service.cli import times
from service.cli.times import expiry_field, local_time, read_moment
from service.domain.errors import ServiceError

NOW = datetime(2026, 3, 29, 22, 30, tzinfo=UTC)  # In Paris, the day after the clocks went forward.


@pytest.fixture(autouse=True)
def in_paris(local_zone, monkeypatch):
    class Stopped(datetime):
        @classmethod
        def now(cls, zone=None):
            return NOW.astimezone(zone)

    local_zone("CET-1CEST,M3.5.0,M10.5.0/3")
    monkeypatch.setattr(times, "datetime", Stopped)


def utc(text):
    return datetime.fromisoformat(f"2026-{text}Z")


@pytest.mark.parametrize(
    ("text", "first", "hours"),
    [
        ("today", "03-29 22:00", 24),
        (" Yesterday ", "03-28 23:00", 23),
        ("2026-10-25", "10-24 22:00", 25),
        *(
            (day, "03-13 23:00", 24)
            for day in ("2026-03-14", "20260314", "14.3.2026", "3/14/2026", "14 March 2026")
        ),
    ],
)
def test_a_day_runs_from_one_local_midnight_to_just_before_the_next(text, first, hours):
    assert read_moment("--since", text, "start") == utc(first)
    assert read_moment("--until", text, "end") == utc(first) + timedelta(0, 3600 * hours, -1)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("now", "03-29 22:30"),
        ("8h", "03-29 14:30"),
        ("2 days ago", "03-27 22:30"),
        ("0:15", "03-29 22:15"),
        ("yesterday 6:00 pm", "03-29 16:00"),
        ("2026-03-14 09:30", "03-14 08:30"),
        ("2026-07-14T09:30:05", "07-14 07:30:05"),
        ("2026-03-14T09:30:00.25-05:00", "03-14 14:30:00.25"),
        ("2026-03-14t09:30z", "03-14 09:30"),
        ("1773480600", "03-14 09:30"),
    ],
)
def test_a_moment_is_the_same_for_every_option(text, moment):
    assert {read_moment("--x", text, edge) for edge in ("start", "end", None)} == {utc(moment)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026", "ambiguous.*write the year first"),
        ("2026-10-25 02:30", "the clocks changed"),
        ("2026-02-30", "not a time"),
        ("8", "for example, today"),
        ("2026-03", "whole date"),
        ("last week", "for example, today"),
        ("9999-12-31", "too far"),
    ],
)
def test_an_unclear_time_is_refused_by_its_option(text, cause):
    with pytest.raises(ServiceError, match=f"^--until: .*{cause}"):
        read_moment("--until", text, "end")


def test_a_pictures_time_needs_its_time_of_day():
    with pytest.raises(ServiceError, match="time of day too"):
        read_moment("--timestamp", "yesterday", None)


def test_a_named_zone_wins_over_the_local_one():
    assert read_moment("--since", "today", "start", "America/Lima") == utc("03-29 05:00")
    assert read_moment("--since", "2026-03-14 09:30", "start", "+09:00") == utc("03-14 00:30")


def test_an_expiry_lies_ahead():
    assert expiry_field("--expires", "8h") == "8h"
    assert expiry_field("--expires", "today") == "2026-03-30T21:59:59.999999+00:00"


def test_a_time_that_is_shown_can_be_typed_back():
    assert (shown := local_time("2026-10-25T01:30:00Z")) == "2026-10-25 02:30:00+01:00"
    assert read_moment("--since", shown, "start") == utc("10-25 01:30")
    assert local_time("9999-12-31T23:59:59Z") == "9999-12-31T23:59:59Z"
