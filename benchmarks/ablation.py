"""The paper's ablation: python -m benchmarks.ablation FOLDER"""

import random
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from index.faiss_cpu import CpuIndex
from index.metrics import Accuracy, summarize
from model.datasets.layouts import read_test_set, read_training_set
from model.datasets.samples import DISTRACTOR, Sample
from model.export.reference import CheckpointEmbedder
from model.training.checkpoint import load_checkpoint
from model.training.hardware import training_device
from model.training.recipe import Recipe, load_recipe
from model.training.run import Run
from service.cli.terminal import print_table
from service.engine import Engine
from service.evaluation import TestSet, measure

SMALL = str(Path(__file__).with_suffix(".toml"))

People = Annotated[int, typer.Option(min=0, help="How many to use; 0 for all.")]


def variants(full: Recipe) -> dict[str, Recipe]:
    """Each adds one part to the one before. The baseline is AlignedReID: global and stripes."""
    intra_class = replace(full, loss=replace(full.loss, regions=0))
    bn_neck = replace(full, loss=replace(intra_class.loss, intra_class=0))
    return {
        "baseline": replace(bn_neck, network=replace(full.network, bn_neck=False)),
        "bn-neck": bn_neck,
        "intra-class": intra_class,
        "regions": full,
        "steered": replace(full, network=replace(full.network, steered=True)),
    }


def of_some_people(count: int, *splits: list[Sample]) -> list[list[Sample]]:
    """Each split's crops of the same `count` people."""
    people = sorted({sample.person for sample in splits[0]} - {DISTRACTOR})
    kept = set(random.Random(0).sample(people, min(count, len(people))))
    return [[s for s in split if s.person in kept or not count] for split in splits]


def trial(recipe: Recipe, training: list[Sample], test: TestSet, folder: Path) -> Accuracy:
    for _ in Run(recipe, "ablation", training, folder, training_device("auto")).steps():
        pass
    embedder = CheckpointEmbedder(load_checkpoint(folder), folder.name)
    engine = Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a checkpoint runs in torch")
    (measured,) = measure(engine, test, [False], lambda _: None)
    return summarize(measured.results)


def with_noise(figures: list[float]) -> str:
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
    rows = []
    for name, variant in variants(load_recipe(recipe)).items():
        trials = []
        for seed in range(seeds):
            run = out / f"{name}-{seed}"
            result = trial(replace(variant, seed=seed), training, TestSet(queries, gallery), run)
            print(f"{run}: {result.cmc[0]:.1f} / {result.mean_ap:.1f}", flush=True)
            trials.append(result)
        rows.append(
            {
                "Up to": name,
                "Rank-1": with_noise([result.cmc[0] for result in trials]),
                "mAP": with_noise([result.mean_ap for result in trials]),
            }
        )
    print_table(rows)


if __name__ == "__main__":
    typer.run(main)
