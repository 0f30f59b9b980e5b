"""The paper's ablation: python -m benchmarks.ablation FOLDER"""

import random
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.loose_boxes import Loosen
from benchmarks.recording import publish
from index.engines.faiss_cpu import CpuIndex
from index.metrics.ranking import Accuracy, summarize
from model.datasets.layouts import read_test_set, read_training_set
from model.datasets.samples import DISTRACTOR, Sample
from model.export.reference import CheckpointEmbedder
from model.training.checkpoint import load_checkpoint
from model.training.hardware import training_device
from model.training.recipe import Recipe, load_recipe
from model.training.run import Run
from service.evaluation.ranking import TestSet, measure
from service.inference.engine import Engine

SMALL = str(Path(__file__).with_suffix(".toml"))
HEADINGS = ("Rank-1", "mAP", "mAP, loose boxes")

People = Annotated[int, typer.Option(min=0, help="How many to use; 0 for all.")]


def variants(full: Recipe) -> dict[str, Recipe]:
    """The paper's four steps from AlignedReID (global and stripes), then two other ways."""
    intra_class = replace(full, loss=replace(full.loss, regions=0))
    bn_neck = replace(full, loss=replace(intra_class.loss, intra_class=0))
    return {
        "baseline": replace(bn_neck, network=replace(full.network, bn_neck=False)),
        "bn-neck": bn_neck,
        "intra-class": intra_class,
        "regions": full,
        "steered": replace(full, network=replace(full.network, steered=True)),
        "tenfold-intra-class": replace(
            intra_class, loss=replace(intra_class.loss, intra_class=10 * full.loss.intra_class)
        ),
    }


def of_some_people(count: int, *splits: list[Sample]) -> list[list[Sample]]:
    """Each split's crops of the same `count` people."""
    people = sorted({sample.person for sample in splits[0]} - {DISTRACTOR})
    kept = set(random.Random(0).sample(people, min(count, len(people))))
    return [[s for s in split if s.person in kept or not count] for split in splits]


def trained(recipe: Recipe, training: list[Sample], folder: Path) -> CheckpointEmbedder:
    for _ in Run(recipe, {"ablation": training}, folder, training_device("auto")).steps():
        pass
    return CheckpointEmbedder(load_checkpoint(folder), folder.name)


def accuracy_of(embedder: CheckpointEmbedder, test: TestSet) -> Accuracy:
    engine = Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a checkpoint runs in torch")
    (measured,) = measure(engine, test, [False], lambda _: None)
    return summarize(measured.results)


def with_noise(figures: Sequence[float]) -> str:
    return f"{statistics.mean(figures):.1f} ± {statistics.stdev(figures):.1f}"


def main(
    folder: Path,
    recipe: Annotated[str, typer.Option(help="The full model's.")] = SMALL,
    seeds: Annotated[int, typer.Option(min=2)] = 3,
    train_people: People = 250,
    test_people: People = 100,
    out: Annotated[Path, typer.Option(help="For the runs, which resume.")] = Path("runs/ablation"),
) -> None:
    """Train each variant for the same steps on the same batches, once for each seed."""
    (training,) = of_some_people(train_people, read_training_set(folder))
    queries, gallery = of_some_people(test_people, *read_test_set(folder))
    print(f"{len(training):,} crops to train on; {len(queries):,} queries in {len(gallery):,}")
    tests = TestSet(queries, gallery), TestSet(queries, gallery, Loosen(training))
    rows = []
    for name, variant in variants(load_recipe(recipe)).items():
        trials = []
        for seed in range(seeds):
            run = out / f"{name}-{seed}"
            embedder = trained(replace(variant, seed=seed), training, run)
            tight, loose = (accuracy_of(embedder, test) for test in tests)
            trials.append((tight.cmc[0], tight.mean_ap, loose.mean_ap))
            print("{}: {:.1f} / {:.1f}, loose {:.1f}".format(run, *trials[-1]), flush=True)
        figures = map(with_noise, zip(*trials, strict=True))
        rows.append({"Variant": name, **dict(zip(HEADINGS, figures, strict=True))})
    publish("ablation", "Variants", rows)


if __name__ == "__main__":
    typer.run(main)
