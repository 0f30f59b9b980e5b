"""python -m benchmarks.speed FOLDER [PEER ...]"""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.recording import has_vnni, publish
from benchmarks.speed import features, latency, scale, throughput
from benchmarks.speed.bench import Bench

PARTS = {
    "throughput": throughput.measure,
    "latency": latency.measure,
    "index": scale.index_alone,
    "scale": scale.whole_server,
    "features": features.measure,
}


def main(
    folder: Annotated[Path, typer.Argument(help="Market-1501.")],
    peers: Annotated[
        list[Path] | None, typer.Argument(help="OpenVINO .xml files, or imported models.")
    ] = None,
    device: Literal["cpu", "cuda"] = "cpu",
    only: Literal["throughput", "latency", "index", "scale", "features"] | None = None,
    rounds: Annotated[int, typer.Option(min=1)] = 5,
    crops: Annotated[int, typer.Option(min=1000, help="In the largest gallery.")] = 1_000_000,
    work: Annotated[
        Path | None, typer.Option(help="Keep the made-up galleries here, to use them again.")
    ] = None,
) -> None:
    """Measure the bundled model and its rivals, taking turns, on an otherwise idle machine."""
    results = "speed-cuda" if device == "cuda" else "speed" if has_vnni() else "speed-no-vnni"
    with ExitStack() as stack:
        work = work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(folder, peers or [], device, rounds, crops, work)
        print(bench.engine)
        for name in [only] if only else PARTS:
            for title, rows in PARTS[name](bench):
                publish(results, title, rows)


if __name__ == "__main__":
    typer.run(main)
