"""Times as spreadsheets and people write them, in some zone and some order of day and month."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self
from zoneinfo import ZoneInfo

from dateutil import parser

from service.domain.errors import ServiceError
from service.domain.fields import parse_time

Order = Literal["dmy", "mdy", "ymd"]

ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")
# Three numbers that do not start with a year in four digits, such as 14/03/2026 or 26-03-14.
SHORT_DATE = re.compile(r"\b(?<![-/.:\d])(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{1,2})(?=\b|[T_])")
SPACED_DATE = re.compile(r"\b(?<![-/.:])(\d\d?)([-/.]?) (\d\d?)\2 (\d{4})\b")  # 4. 3. 2026
# A time of day that follows a date and has no colons, such as 09.30 or 09-30-05.
ODD_TIME = re.compile(r"([-/.]\d+[-/.]\d+,? \d\d?)([-.])(\d\d)(?:\2(\d\d))?\b")
SERIAL = re.compile(r"\d{5}[.,]\d+")  # a spreadsheet's own count of days
SERIAL_EPOCH = datetime(1899, 12, 30)


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None  # of times that name none
    orders: tuple[Order, ...] = ORDERS  # those that its dates may be in

    @classmethod
    def for_column(cls, texts: Iterable[str], zone: str | None, order: Order | None) -> Self:
        return cls(_zone(zone), (order,) if order else ORDERS).settled_by(texts)

    def settled_by(self, texts: Iterable[str]) -> Self:
        """Keep the orders that fit every date, so that one such as 14/03/2026 settles them all."""
        fitting = set(self.orders)
        for found in filter(None, (SHORT_DATE.search(_tidy(text)) for text in texts)):
            dates = _dates(found, self.orders)
            if found[2] == "." and "dmy" in dates:  # as in the countries that write dots
                fitting &= {"dmy"}
            elif dates:
                fitting &= set(dates)
        return replace(self, orders=tuple(sorted(fitting)) or self.orders)

    def read(self, text: str) -> datetime:
        """Raise ValueError for a bad time, and ServiceError where an option must settle it."""
        text = _tidy(text)
        if SERIAL.fullmatch(text):
            seconds = round(86400 * float(text.replace(",", ".")))
            return self._placed(SERIAL_EPOCH + timedelta(seconds=seconds), text)
        with suppress(ValueError):
            return parse_time(text)
        year_first = self.orders == ("ymd",)
        moment = _parsed(SHORT_DATE.sub(self._in_full, text, count=1), year_first)
        return moment if moment.tzinfo else self._placed(moment, text)

    def _in_full(self, found: re.Match[str]) -> str:
        dates = _dates(found, self.orders)
        if not dates:
            raise ValueError(f"{found[0]!r} is not a date in the order {' or '.join(self.orders)}")
        if len(set(dates.values())) > 1:
            readings = " or ".join(f"{day} ({order})" for order, day in dates.items())
            raise ServiceError(
                f"the date {found[0]!r} is ambiguous: it could be {readings}; give --date-order"
            )
        return dates.popitem()[1].isoformat()

    def _placed(self, moment: datetime, text: str) -> datetime:
        if self.zone is None:
            raise ServiceError(f"{text!r} has no time zone; give --timezone, such as Europe/Paris")
        placed = moment.replace(tzinfo=self.zone)
        if placed.utcoffset() != placed.replace(fold=1).utcoffset():
            raise ValueError(f"the clocks changed at {text!r}, so it needs its offset from UTC")
        return placed


def _tidy(text: str) -> str:
    """Make every space a plain one, close up a date, and write the time of day with colons."""
    spaced = " ".join(text[:100].split())
    closed = SPACED_DATE.sub(lambda day: (day[2] or "-").join(day.group(1, 3, 4)), spaced)
    return ODD_TIME.sub(lambda time: f"{time[1]}:{time[3]}:{time[4] or '00'}", closed)


def _dates(found: re.Match[str], orders: Iterable[Order]) -> dict[Order, date]:
    """Return the day that a match of SHORT_DATE means in each order in which it means one."""
    dates = {}
    for order in orders:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = "%Y" if len(parts["y"]) == 4 else "%y"
        with suppress(ValueError):
            dates[order] = datetime.strptime("{y} {m} {d}".format(**parts), f"{year} %m %d").date()
    return dates


def _parsed(text: str, year_first: bool) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            raise ValueError(f"{name} could be several zones")
        return None if offset is None else timezone(timedelta(seconds=offset))

    plain = re.sub(r"(?i)(UTC|GMT) ?(?=[-+])", "", text)  # dateutil reads GMT+1 as −1
    try:
        one, other = (
            parser.parse(plain, default=default, yearfirst=year_first, tzinfos=zone)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text[:64]!r} is not a time: {error}") from None
    if one != other:
        raise ValueError(f"{text[:64]!r} needs both a whole date and a time of day")
    if str(one.year) not in text and f"{one:%b}".lower() not in text.lower():
        raise ValueError(f"the date in {text[:64]!r} is ambiguous; write its year in four digits")
    return one


def _zone(name: str | None) -> tzinfo | None:
    if not name:
        return None
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo
    try:
        return ZoneInfo(name)
    except ValueError, KeyError, OSError:
        raise ServiceError(f"--timezone: {name!r} is no zone; try Europe/Paris or +01:00") from None
