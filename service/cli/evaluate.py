"""`passerby evaluate`"""

import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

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
    from service.inference.engine import Engine


def evaluate(
    data: Annotated[Path, Argument(help="A data set's folder, or a CSV of path, person, camera.")],
    second: Annotated[
        Path | None,
        Argument(help="With it, both are one camera's features (.mat, .npy, .npz) or tracks."),
    ] = None,
    models: Annotated[
        list[Path] | None,
        Option(
            "--model",
            envvar="PASSERBY_MODEL",
            help="An ONNX file, `bundled` (the default), or a run to measure in torch. Repeatable.",
        ),
    ] = None,
    rerank: Annotated[bool, Option("--rerank", help="Also measure with re-ranking.")] = False,
    adapted: Annotated[
        bool, Option("--adapted", help="First fit the search to the cameras, as a server does.")
    ] = False,
    changed: Annotated[
        bool, Option("--changed-cameras", help="Spoil each camera's colour, sharpness and framing.")
    ] = False,
    report: Annotated[
        Path | None, Option(dir_okay=False, help="Write an HTML report, with crops in it, here.")
    ] = None,
    splits: Annotated[
        str | None, Option(metavar="FILE", help="Two cameras: `ls_set`. [default: 10 at random]")
    ] = None,
    cap: Annotated[int, Option(min=1, help="Two cameras: the most samples of a person.")] = 10,
    single_shot: Annotated[
        bool, Option("--single-shot", help="Two cameras: one sample of each in the gallery.")
    ] = False,
    plot: Annotated[
        Path | None, Option(dir_okay=False, help="Two cameras: draw CMC in this .png or .svg.")
    ] = None,
    device: DeviceOption = Device.auto,
    as_json: JsonOption = False,
) -> None:
    """Measure a model on a test set, through the code that serves queries.

    Given two cameras' features or tracks instead, measure top-push against Euclidean distance.
    """
    from model.datasets.tracks import camera_folders

    # PRID 2011's and iLIDS-VID's layouts, by camera and then person, can mean nothing else.
    if cameras := (data, second) if second else camera_folders(data):
        from service.cli.two_cameras import evaluate_two_cameras

        if (
            rerank
            or adapted
            or changed
            or report
            or (models and not os.environ.get("PASSERBY_MODEL"))
        ):
            raise BadParameter(
                "two cameras take no --model, --rerank, --adapted, --changed-cameras or --report"
            )
        if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise BadParameter("its name must end in .png, .svg or .pdf", param_hint="--plot")
        evaluate_two_cameras(cameras, splits, cap, single_shot, plot, as_json)
    elif splits or single_shot or plot:
        raise BadParameter(
            "--splits, --single-shot and --plot are for two cameras' features or tracks. "
            "For a model's CMC curve, give --report."
        )
    elif data.suffix.lower() in (".mat", ".npy", ".npz"):
        raise BadParameter("that needs two cameras: give the features or tracks of each")
    else:
        _evaluate_models(
            data, models or [Path("bundled")], rerank, adapted, changed, report, device, as_json
        )


def _evaluate_models(
    data: Path,
    models: list[Path],
    rerank: bool,
    adapted: bool,
    changed: bool,
    report: Path | None,
    device: Device,
    as_json: bool,
) -> None:
    from index.metrics.ranking import summarize
    from model.datasets.changed_cameras import change
    from model.datasets.holdout import trained_people
    from model.datasets.layouts import read_test_set
    from service.evaluation.ranking import TestSet, measure

    if report:  # a missing extra or folder should show before the long part
        from service.evaluation.report import write_report

        report.parent.mkdir(parents=True, exist_ok=True)
    test = TestSet(*read_test_set(data), change if changed else None)
    engines = [_engine(model, device) for model in models]
    cameras = ", on changed cameras" if changed else ""
    err.print(f"{len(test.queries):,} queries, {len(test.gallery):,} crops in the gallery{cameras}")
    for manifest in (engine.embedder.manifest for engine in engines):
        if seen := trained_people(test.gallery + test.queries, manifest.fingerprints):
            warning = f"trained on {len(seen):,} of these people, so its figures flatter it"
            err.print(printable(f"{manifest.title} {warning}"))
    modes = (False, True) if rerank else (False,)
    steps = len(test.gallery) + len(test.queries) * (1 + len(modes))
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Measuring", total=steps * len(engines)))
        measured = [
            each for engine in engines for each in measure(engine, test, modes, advance, adapted)
        ]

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


def _engine(model: Path, device: str) -> Engine:
    from index.engines.faiss_cpu import CpuIndex
    from model.runtime.model_file import chosen_model, read_model_file
    from service.inference.engine import Engine, start_engine

    if not (model.is_dir() or model.suffix == ".pt"):
        return start_engine(read_model_file(chosen_model(model)), device)

    from model.export.reference import CheckpointEmbedder
    from model.training.checkpoint import load_checkpoint

    embedder = CheckpointEmbedder(load_checkpoint(model), model.stem)
    return Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a checkpoint runs in torch")
