"""Times as spreadsheets and people write them, in some zone and some order of day and month."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self
from zoneinfo import ZoneInfo

from dateutil import parser

from service.domain.errors import ServiceError
from service.domain.fields import parse_time

Order = Literal["dmy", "mdy"]

DAY_AND_MONTH = re.compile(r"\b(?<![-/.:\d])(\d{1,2})([-/.])(\d{1,2})\2(?:\d{4}|\d{2})\b")
SERIAL = re.compile(r"\d{5}[.,]\d+")  # a spreadsheet's own count of days
SERIAL_EPOCH = datetime(1899, 12, 30)


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None  # of times that name none
    order: Order | None = None

    @classmethod
    def for_column(cls, texts: Iterable[str], zone: str | None, order: Order | None) -> Self:
        """One date such as 14/03 settles the order for all. Dots mean that the day is first."""
        dates = [found.groups() for text in texts if (found := DAY_AND_MONTH.search(text))]
        orders: set[Order] = {"dmy" for a, mark, _ in dates if int(a) > 12 or mark == "."}
        orders |= {"mdy" for _, _, b in dates if int(b) > 12}
        return cls(_zone(zone), order or (orders.pop() if len(orders) == 1 else None))

    def read(self, text: str) -> datetime:
        """Raises ValueError for a bad time, and ServiceError where an option must settle it."""
        if SERIAL.fullmatch(text):
            seconds = round(86400 * float(text.replace(",", ".")))
            return self._placed(SERIAL_EPOCH + timedelta(seconds=seconds), text)
        with suppress(ValueError):
            return parse_time(text)
        date = DAY_AND_MONTH.search(text)
        if date and not self.order and int(date[1]) != int(date[3]):
            raise ServiceError(f"{text!r} could have the day or the month first; give --date-order")
        if date and int(date[3 if self.order == "dmy" else 1]) > 12:
            raise ValueError(f"{text[:64]!r} is not a date in the order {self.order}")
        moment = _parsed(text, day_first=bool(date) and self.order == "dmy")
        return moment if moment.tzinfo else self._placed(moment, text)

    def _placed(self, moment: datetime, text: str) -> datetime:
        if self.zone is None:
            raise ServiceError(f"{text!r} has no time zone; give --timezone, such as Europe/Paris")
        placed = moment.replace(tzinfo=self.zone)
        if placed.utcoffset() != placed.replace(fold=1).utcoffset():
            raise ValueError(f"the clocks changed at {text!r}, so it needs its offset from UTC")
        return placed


def _parsed(text: str, day_first: bool) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            raise ValueError(f"{name} could be several zones")
        return None if offset is None else timezone(timedelta(seconds=offset))

    plain = re.sub(r"(?i)(UTC|GMT) ?(?=[-+])", "", text[:100])  # dateutil reads GMT+1 as −1
    try:
        one, other = (
            parser.parse(plain, default=default, dayfirst=day_first, tzinfos=zone)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text[:64]!r} is not a time: {error}") from None
    if one != other:
        raise ValueError(f"{text[:64]!r} needs both a whole date and a time of day")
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
    except (ValueError, KeyError, OSError):
        raise ServiceError(f"--timezone: {name!r} is no zone; try Europe/Paris or +01:00") from None
