"""`passerby adapt` and `passerby training-set`, which work from a server's labelled crops."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from service.cli.terminal import (
    JsonOption,
    UrlOption,
    connect,
    err,
    out,
    print_json,
    print_table,
    printable,
    progress_bar,
)

POLL_SECONDS = 0.5


def adapt(
    undo: Annotated[bool, Option("--undo", help="Take the learned metric back.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a metric from the gallery's labelled crops. It goes live only if it is better."""
    with closing(connect(url)) as client, progress_bar() as bar, ThreadPoolExecutor(1) as pool:
        task = bar.add_task("Adapting", total=1)
        work = pool.submit(client.call, "DELETE" if undo else "POST", "/adapt")
        while wait([work], POLL_SECONDS).not_done:
            bar.update(task, completed=client.call("GET", "/adapt")["progress"])
        report = work.result()
    if as_json:
        print_json(report)
    elif undo:
        out.print("The learned metric is taken back.")
    else:
        _print(report)


def _row(accuracy: dict[str, Any]) -> dict[str, str]:
    row = {"Rank-1": f"{accuracy['rank_1']:.1f}", "mAP": f"{accuracy['mean_ap']:.1f}"}
    for verdict, rates in accuracy["verdicts"].items():
        row |= {f"{verdict.title()}: {kind}": f"{rates[kind]:.1f}%" for kind in ("found", "false")}
    return row


def _print(report: dict[str, Any]) -> None:
    out.print(f"{report['crops']:,} crops of {report['people']:,} people, each held out in turn:")
    print_table([{"": when.title()} | _row(report[when]) for when in ("before", "after")])
    if report["before"]["verdicts"]:
        out.print("Found is of people who are in the gallery, and false is of those who are not.")
    if report["trained_on"]:
        out.print(f"{report['trained_on']:,} people are left out: the model was trained on them.")
    out.print(
        "The new metric is live. `passerby adapt --undo` takes it back."
        if report["applied"]
        else "Nothing changed: the new metric is not better beyond noise. "
        f"It had to gain over {report['noise']:.1f} mAP, and lose no Rank-1."
    )


def training_set(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    test_share: Annotated[
        float, Option(min=0, max=0.9, help="Of the people, kept apart to evaluate and calibrate.")
    ] = 0.2,
    url: UrlOption = None,
) -> None:
    """Write the gallery's labelled crops in a layout that `train` and `evaluate` read."""
    from index.adaptation.calibration import MIN_PEOPLE
    from service.evaluation.training_set import labelled_records, write_training_set

    with closing(connect(url)) as client, progress_bar() as bar:
        records = labelled_records(client)
        task = bar.add_task("Writing", total=len(records))
        people = write_training_set(client, records, folder, test_share, lambda: bar.advance(task))
    counts = ", ".join(f"{count:,} people in {folder / split}" for split, count in people.items())
    out.print(printable(f"Wrote {len(records):,} crops: {counts}"))
    if people["test"] < MIN_PEOPLE:
        err.print(
            f"Calibrating a new model takes {MIN_PEOPLE} test people, and this set has "
            f"{people['test']}. Label more people, or raise --test-share."
        )
