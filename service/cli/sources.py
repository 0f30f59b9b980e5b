"""What the ingesting commands share: some options, and the count that they end with."""

import signal
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from service.cli.terminal import err, out, print_json, printable, progress_bar
from service.domain.errors import ServiceError

if TYPE_CHECKING:
    from datetime import datetime

    from service.sources.sending import IngestResult

STATUSES = ("created", "duplicate", "rejected", "skipped")
GRACE_SECONDS = 5

Zone = Annotated[str | None, Option(help="Of times that name none, such as Europe/Paris.")]
StateDir = Annotated[
    Path | None,
    Option(envvar="PASSERBY_STATE_DIR", help="Notes what was sent. [default: ~/.passerby/sources]"),
]


def read_time(option: str, text: str, zone: str | None) -> "datetime":
    from service.sources.times import Clock

    try:
        return Clock.for_column([text], zone, None).read(text.strip())
    except (ValueError, ServiceError) as error:
        cause = str(error).replace("give --date-order", "write the year first")
        raise ServiceError(f"{option}: {cause}") from None


def say(text: str) -> None:
    err.print(printable(text))


def report(fates: Iterable["IngestResult"], total: int | None, as_json: bool) -> None:
    """Of a source that comes to an end. The count is printed even if it is cut short."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    items: list[dict[str, str | None]] = []
    with _tally(as_json) as tally, progress_bar() as bar:
        tally.more["items"] = items
        for fate in bar.track(fates, total, description="Adding"):
            tally.count(fate)
            if as_json and fate.status != "skipped":
                facts = {"id": fate.id, "status": fate.status, "error": fate.error}
                items.append({"file": fate.name} | facts)
    raise Exit(int(tally.statuses["rejected"] > 0))


def report_until_stopped(
    fates: Iterable["IngestResult | None"], as_json: bool, last: Iterable["IngestResult"] = ()
) -> None:
    """Ctrl-C or SIGTERM ends it at its next None, when nothing is in flight; or soon anyway.

    `last` is read after that, for as long as the time to stop allows.
    """
    asked_to_stop = False

    def stop(*_: object) -> None:
        nonlocal asked_to_stop
        if not asked_to_stop:
            asked_to_stop = True
            signal.alarm(GRACE_SECONDS)

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    with _tally(as_json) as tally, suppress(KeyboardInterrupt):
        for fate in fates:
            if fate:
                tally.count(fate)
                if fate.status == "skipped" and tally.reasons[fate.error] == 1:
                    say(f"Skipping {fate.name} and its like: {fate.error}")
            elif asked_to_stop:
                break
        for fate in last:
            tally.count(fate)
        signal.alarm(0)


class _Tally:
    def __init__(self) -> None:
        self.statuses, self.reasons = dict.fromkeys(STATUSES, 0), Counter[str | None]()
        self.more: dict[str, object] = {}  # for the JSON

    def count(self, fate: "IngestResult") -> None:
        self.statuses[fate.status] += 1
        if fate.status == "skipped":
            self.reasons[fate.error] += 1
        elif fate.status == "rejected":
            say(f"{fate.name}: {fate.error}")

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        several = len(self.reasons) > 1
        why = "; ".join(f"{n:,} " * several + str(reason) for reason, n in self.reasons.items())
        return f"{counts} ({why})" if why else counts


@contextmanager
def _tally(as_json: bool) -> Iterator[_Tally]:
    tally = _Tally()
    try:
        yield tally
    finally:
        if as_json:
            print_json({**tally.statuses, "skipped_because": tally.reasons, **tally.more})
        else:
            out.print(str(tally))
