"""`passerby evaluate`"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from service.cli.terminal import (
    Device,
    DeviceOption,
    JsonOption,
    err,
    print_json,
    print_table,
    printable,
    progress_bar,
)

if TYPE_CHECKING:
    from service.engine import Engine


def evaluate(
    data: Annotated[Path, Argument(help="A data set's folder, or a CSV of path, person, camera.")],
    models: Annotated[
        list[Path] | None,
        Option(
            "--model",
            envvar="PASSERBY_MODEL",
            help="An ONNX file, `bundled` (the default), or a run to measure in torch. Repeatable.",
        ),
    ] = None,
    rerank: Annotated[bool, Option("--rerank", help="Also measure with re-ranking.")] = False,
    changed: Annotated[
        bool, Option("--changed-cameras", help="Spoil each camera's colour, sharpness and framing.")
    ] = False,
    report: Annotated[
        Path | None, Option(dir_okay=False, help="Write an HTML report, with crops in it, here.")
    ] = None,
    device: DeviceOption = Device.auto,
    as_json: JsonOption = False,
) -> None:
    """Measure CMC, mAP and mINP on a test set, through the code that serves queries."""
    from index.metrics import summarize
    from model.datasets.holdout import trained_people
    from model.datasets.layouts import read_test_set
    from service.evaluation import TestSet, measure

    if report:  # a missing extra or folder should show before the long part
        from service.report.page import write_report

        report.parent.mkdir(parents=True, exist_ok=True)
    test = TestSet(*read_test_set(data), changed)
    engines = [_engine(model, device) for model in models or [Path("bundled")]]
    err.print(f"{len(test.queries):,} queries, {len(test.gallery):,} crops in the gallery")
    for manifest in (engine.embedder.manifest for engine in engines):
        if seen := trained_people(test.gallery + test.queries, manifest.fingerprints):
            warning = f"trained on {len(seen):,} of these people, so its figures flatter it"
            err.print(printable(f"{manifest.title} {warning}"))
    modes = (False, True) if rerank else (False,)
    steps = len(test.gallery) + len(test.queries) * (1 + len(modes))
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Measuring", total=steps * len(engines)))
        measured = [each for engine in engines for each in measure(engine, test, modes, advance)]

    if as_json:
        print_json(
            [
                {"model": m.model, "precision": m.precision, "rerank": m.rerank}
                | asdict(summarize(m.results))
                for m in measured
            ]
        )
    else:
        print_table([{"Model": m.name} | summarize(m.results).summary() for m in measured])
    if report:
        write_report(report, data.resolve().name, test, measured)
        err.print(printable(f"Wrote {report}"))


def _engine(model: Path, device: str) -> "Engine":
    from index.faiss_cpu import CpuIndex
    from model.runtime.model_file import BUNDLED, read_model_file
    from service.engine import Engine, start_engine

    if not (model.is_dir() or model.suffix == ".pt"):
        return start_engine(read_model_file(BUNDLED if str(model) == "bundled" else model), device)

    from model.export.reference import CheckpointEmbedder
    from model.training.checkpoint import load_checkpoint

    embedder = CheckpointEmbedder(load_checkpoint(model), model.stem)
    return Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a checkpoint runs in torch")
