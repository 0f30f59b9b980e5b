"""Which way of shrinking a model keeps the most accuracy for its speed?

python -m benchmarks.cuts DATA [MODEL]

DATA is as for `benchmarks.sites`, with Market-1501 and cuhk03.csv too. Each cut is distilled for
the same short time, so the figures rank the cuts. A full run gives far better ones.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.described import Crops, load_embedder, measured
from benchmarks.recording import Row, publish
from benchmarks.speed.bench import decoded, seconds
from model.datasets.layouts import read_training_set
from model.datasets.samples import Sample, by_person
from model.export.writer import export
from model.training.checkpoint import load_checkpoint
from model.training.recipe import load_recipe
from model.training.run import Run

SECONDS, PEOPLE, TIMED_CROPS = 40, 100, 256
UNCUT = {"blocks": 12, "heads": 6, "mlp_units": 1536, "pool_after": 0, "height": 168, "width": 84}
CUTS = (
    {"mlp_units": 640, "pool_after": 3},
    {"mlp_units": 512, "pool_after": 1},
    {"mlp_units": 512, "pool_after": 3, "heads": 4},
    {"mlp_units": 640, "pool_after": 3, "blocks": 9},
    {"mlp_units": 768, "height": 112, "width": 56},
)


def some_people(path: Path) -> list[Sample]:
    people = list(by_person(read_training_set(path)).values())
    return [sample for own in people[:PEOPLE] for sample in own]


def measure(model: str, site: list[Sample]) -> Row:
    embedder = load_embedder(model)
    crops = Crops.of(embedder, site)
    rank_1, _ = measured(crops[crops.firsts()], crops, other_cameras=True)
    pixels = decoded([s.path.read_bytes() for s in site[:TIMED_CROPS]], embedder.manifest)
    rate = TIMED_CROPS / min(seconds(embedder.embed, pixels) for _ in range(3))
    return {"Bare inference, crops/s": rate, "Rank-1 on CUHK01": rank_1}


def main(folder: str, model: str = "bundled") -> None:
    data, fast = Path(folder), load_recipe("fast")
    sets = {name: some_people(data / name) for name in ("Market-1501-v15.09.15", "cuhk03.csv")}
    site, rows = read_training_set(data / "cuhk01.csv"), []
    for cut in CUTS:
        shape = replace(fast.network, **UNCUT | cut)  # type: ignore[arg-type]
        recipe = replace(fast, network=shape, start=model, validation=0)
        with tempfile.TemporaryDirectory() as work:
            list(Run(recipe, sets, Path(work), torch.device("cpu"), SECONDS).steps())
            export(load_checkpoint(Path(work)), file := Path(work, "cut.onnx"), "cut")
            name = ", ".join(f"{key} = {value}" for key, value in cut.items())
            rows.append({"Cut": name} | measure(str(file), site))
            print(rows[-1], flush=True)
    publish("cuts", f"After {SECONDS} seconds of distillation", rows)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
