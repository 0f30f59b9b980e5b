"""What the ingesting commands share: some options, and the count that they end with."""

import signal
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from service.cli.terminal import out, print_json, progress_bar, say

if TYPE_CHECKING:
    from service.sources.sending import IngestResult

STATUSES = ("created", "duplicate", "rejected", "skipped")
GRACE_SECONDS = 5

Zone = Annotated[str | None, Option(help="Of times that name none, such as Europe/Paris.")]
StateDir = Annotated[
    Path | None,
    Option(envvar="PASSERBY_STATE_DIR", help="Notes what was sent. [default: ~/.passerby/sources]"),
]


def report(results: Iterable[IngestResult], total: int | None, as_json: bool) -> None:
    """Of a source that comes to an end. The count is printed even if it is cut short."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    items: list[dict[str, object]] = []
    with _tally(as_json) as tally, progress_bar() as bar:
        tally.more["items"] = items
        for result in bar.track(results, total, description="Adding"):
            tally.count(result)
            if as_json and result.status != "skipped":
                facts: dict[str, object] = {
                    "id": result.id,
                    "status": result.status,
                    "error": result.error,
                }
                facts |= {"differs": result.differs} if result.differs else {}
                items.append({"file": result.name} | facts)
    raise Exit(int(tally.statuses["rejected"] > 0))


def report_until_stopped(
    results: Iterable[IngestResult | None], as_json: bool, last: Iterable[IngestResult] = ()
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
        for result in results:
            if result:
                tally.count(result)
                if result.status == "skipped" and tally.reasons[result.error] == 1:
                    say(f"Skipping {result.name} and its like: {result.error}")
            elif asked_to_stop:
                break
        for result in last:
            tally.count(result)
        signal.alarm(0)


class _Tally:
    def __init__(self) -> None:
        self.statuses, self.reasons = dict.fromkeys(STATUSES, 0), Counter[str | None]()
        self.differing = Counter[str]()  # how many duplicates differ in each field
        self.more: dict[str, object] = {}  # for the JSON

    def count(self, result: IngestResult) -> None:
        self.statuses[result.status] = self.statuses.get(result.status, 0) + 1
        if result.status == "duplicate":
            self.differing.update(result.differs)
        if result.status == "skipped":
            self.reasons[result.error] += 1
        elif result.status == "rejected":
            say(f"{result.name}: {result.error}")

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
        if tally.differing:
            fields = ", ".join(f"{count:,} in {field}" for field, count in tally.differing.items())
            say(f"Duplicates differ from their records: {fields}. `ingest --update` applies that.")
