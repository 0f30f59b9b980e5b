"""What each branch of the bundled model adds to a search, on tight crops and on harder ones.

python -m benchmarks.branches FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.described import Crops, Row, figures
from benchmarks.loose_boxes import Loosen
from index.descriptors import unit
from model.datasets.changed_cameras import change
from model.datasets.layouts import read_test_set, read_training_set
from model.runtime.model_file import BUNDLED, read_model_file
from service.cli.terminal import print_table
from service.evaluation.ranking import Change
from service.inference.engine import start_engine


def narrowed(crops: Crops, columns: slice) -> Crops:
    vectors = unit(crops.described.vectors[:, columns])
    return replace(crops, described=replace(crops.described, vectors=vectors))


def main(folder: str) -> None:
    engine = start_engine(read_model_file(BUNDLED), "cpu")
    manifest = engine.embedder.manifest
    split = manifest.vector_size - manifest.training["recipe"]["network"]["region_channels"]
    choices = {
        "Global": (slice(split), 0),
        "Regions": (slice(split, None), 0),
        "Global and stripes": (slice(split), manifest.stripe_share),
        "All three": (slice(None), manifest.stripe_share),
    }
    test = read_test_set(Path(folder))
    rows: list[Row] = [{"Branches": name} for name in choices]
    views: dict[str, Change | None] = {
        "As it is": None,
        "Changed cameras": change,
        "Loose boxes": Loosen(read_training_set(Path(folder))),
    }
    for heading, view in views.items():
        whole = [Crops.of(engine, samples, view) for samples in test]
        for row, (columns, stripe_share) in zip(rows, choices.values(), strict=True):
            queries, gallery = (narrowed(crops, columns) for crops in whole)
            searcher = replace(gallery.searcher(engine), stripe_share=stripe_share)
            row[heading] = figures(searcher, queries, gallery)
    print_table(rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
