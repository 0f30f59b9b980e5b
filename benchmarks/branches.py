"""What each branch of the bundled model adds to a search, on tight crops and on loose ones.

python -m benchmarks.branches FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.described import AS_IT_IS, Crops, figures, load_embedder
from benchmarks.loose_boxes import Loosen
from benchmarks.recording import Row, publish
from index.descriptors import unit
from model.datasets.layouts import read_test_set, read_training_set
from service.evaluation.ranking import Change


def narrowed(crops: Crops, columns: slice) -> Crops:
    vectors = unit(crops.described.vectors[:, columns])
    return replace(crops, described=replace(crops.described, vectors=vectors))


def main(folder: str) -> None:
    embedder = load_embedder("bundled")
    manifest = embedder.manifest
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
        "Loose boxes": Loosen(read_training_set(Path(folder))),
    }
    for heading, view in views.items():
        whole = [Crops.of(embedder, samples, view) for samples in test]
        for row, (columns, stripe_share) in zip(rows, choices.values(), strict=True):
            queries, gallery = (narrowed(crops, columns) for crops in whole)
            row[heading] = figures(queries, gallery, replace(AS_IT_IS, stripe_share=stripe_share))
    publish("branches", "Rank-1 / mAP", rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
