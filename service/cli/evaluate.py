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
    model: Annotated[
        Path | None,
        Option(
            envvar="PASSERBY_MODEL",
            help="An ONNX file, or a run to measure in torch. [default: the bundled one]",
        ),
    ] = None,
    rerank: Annotated[bool, Option("--rerank", help="Also measure with re-ranking.")] = False,
    device: DeviceOption = Device.auto,
    as_json: JsonOption = False,
) -> None:
    """Measure CMC, mAP and mINP on a test set, through the code that serves queries."""
    from model.datasets.layouts import read_test_set
    from service.evaluation import Trial, check_test_set, describe, labels_of

    queries, gallery = read_test_set(data)
    check_test_set(queries, gallery)
    engine = _engine(model, device)
    embedder = engine.embedder
    err.print(printable(f"{len(queries):,} queries, {len(gallery):,} in the gallery; {engine}"))

    modes = {"plain": False} | ({"reranked": True} if rerank else {})
    with progress_bar() as bar:
        embedded = partial(
            bar.advance, bar.add_task("Embedding", total=len(queries) + len(gallery))
        )
        searched = partial(bar.advance, bar.add_task("Searching", total=len(queries) * len(modes)))
        described = describe(embedder, queries, embedded), describe(embedder, gallery, embedded)
        trial = Trial.on(engine.index, *described, embedder.manifest.stripe_share)
        results = {
            name: trial.measure(labels_of(queries), labels_of(gallery), mode, searched)
            for name, mode in modes.items()
        }

    if as_json:
        setup = {"model": embedder.manifest.title, "precision": embedder.precision}
        print_json(setup | {name: asdict(result) for name, result in results.items()})
    else:
        print_table([{"Search": name} | result.summary() for name, result in results.items()])


def _engine(model: Path | None, device: str) -> "Engine":
    from index.faiss_cpu import CpuIndex
    from model.runtime.model_file import BUNDLED, read_model_file
    from service.engine import Engine, start_engine

    if model is None or not (model.is_dir() or model.suffix == ".pt"):
        return start_engine(read_model_file(model or BUNDLED), device)

    from model.export.reference import CheckpointEmbedder
    from model.training.checkpoint import load_checkpoint

    embedder = CheckpointEmbedder(load_checkpoint(model), model.stem)
    return Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a checkpoint runs in torch")
