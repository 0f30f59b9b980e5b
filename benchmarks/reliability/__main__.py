"""python -m benchmarks.reliability [PART ...]"""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.recording import publish
from benchmarks.reliability import cluster, crashes, disk, erasure, load

Part = StrEnum("Part", ["kills", "erasure", "disk", "overload", "slow", "soak", "cluster"])


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="[default: all]")] = None,
    kills: Annotated[int, typer.Option(min=1)] = 200,
    minutes: Annotated[float, typer.Option(min=1, help="Of mixed load.")] = 60,
) -> None:
    """Put real servers through trouble. The exit status is 1 if a promise is broken."""
    trials = {
        "kills": lambda folder: crashes.kill_often(folder, kills),
        "erasure": erasure.time_it,
        "disk": disk.fill,
        "overload": load.overload,
        "slow": load.slow_clients,
        "soak": lambda folder: load.soak(folder, 60 * minutes),
        "cluster": cluster.kill_each,
    }
    for part in parts or Part:
        with tempfile.TemporaryDirectory() as folder:
            figures = trials[part](Path(folder))  # type: ignore[no-untyped-call]
        publish(
            "reliability",
            part.title(),
            [{"What": name, "Figure": figure} for name, figure in figures.items()],
        )


if __name__ == "__main__":
    typer.run(main)
