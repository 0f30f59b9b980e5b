"""Times as the store and the index keep them: microseconds since 1970."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def microseconds_now() -> int:
    return to_microseconds(datetime.now(UTC))


def from_microseconds(time: int) -> datetime:
    return EPOCH + time * MICROSECOND
