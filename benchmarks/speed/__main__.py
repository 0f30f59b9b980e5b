"""python -m benchmarks.speed FOLDER [PEER ...]"""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.speed import latency, scale, throughput
from benchmarks.speed.bench import Bench
from service.cli.terminal import print_table

PARTS = {"throughput": throughput.measure, "latency": latency.measure, "scale": scale.measure}


def main(
    folder: Annotated[Path, typer.Argument(help="Market-1501.")],
    peers: Annotated[
        list[Path] | None, typer.Argument(help="OpenVINO .xml files, or imported models.")
    ] = None,
    device: Literal["cpu", "cuda"] = "cpu",
    only: Literal["throughput", "latency", "scale"] | None = None,
    rounds: Annotated[int, typer.Option(min=1)] = 5,
    crops: Annotated[int, typer.Option(min=1000, help="In the largest gallery.")] = 1_000_000,
    work: Annotated[
        Path | None, typer.Option(help="Keep the made-up galleries here, to use them again.")
    ] = None,
) -> None:
    """Measure the bundled model and its rivals, taking turns, on an otherwise idle machine."""
    with ExitStack() as stack:
        work = work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(folder, peers or [], device, rounds, crops, work)
        print(bench.engine)
        for name in [only] if only else PARTS:
            for table in PARTS[name](bench):
                print_table(table)


if __name__ == "__main__":
    typer.run(main)
