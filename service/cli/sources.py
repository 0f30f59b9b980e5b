"""What the ingesting commands share: a patient client, and the count that they end with."""

import signal
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from typer import Exit

from service.cli.terminal import err, out, print_json, printable, progress_bar

if TYPE_CHECKING:
    from service.sources.sending import Fate

STATUSES = ("created", "duplicate", "rejected", "skipped")
INTERRUPTED = 130


def say(text: str) -> None:
    err.print(printable(text))


def report(
    fates: Iterable["Fate"], total: int | None, as_json: bool, endless: bool = False
) -> None:
    """The count is printed however the source ends. Ctrl-C and SIGTERM end an endless one well."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    counts, reasons = Counter(dict.fromkeys(STATUSES, 0)), Counter[str]()
    items, finished = [], False
    try:
        with suppress(KeyboardInterrupt), progress_bar() as bar:
            task = bar.add_task("Adding", total=total)
            for fate in fates:
                counts[fate.status] += 1
                bar.update(task, advance=1, description=f"Added {counts['created']:,}")
                if fate.status == "skipped":
                    reasons[fate.error or ""] += 1
                if fate.status == "rejected" or (endless and reasons.get(fate.error or "") == 1):
                    say(f"{fate.name}: {fate.error}")
                if as_json and not endless and fate.status != "skipped":
                    items.append(
                        {
                            "file": fate.name,
                            "id": fate.id,
                            "status": fate.status,
                            "error": fate.error,
                        }
                    )
            finished = True
    finally:
        if as_json:
            print_json(
                {**counts, "skipped_because": reasons} | ({} if endless else {"items": items})
            )
        else:
            why = "; ".join(f"{n:,} {r}" if len(reasons) > 1 else r for r, n in reasons.items())
            summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
            out.print(f"{summary} ({why})" if why else summary)
    if not endless:
        raise Exit(int(counts["rejected"] > 0) if finished else INTERRUPTED)
