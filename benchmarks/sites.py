"""Accuracy and verdicts at two real sites that no model here was trained on.

python -m benchmarks.sites DATA [MODEL ...]

DATA holds cuhk01.csv and ward.csv, from `python -m benchmarks.listings`. A MODEL is `bundled`,
`fast`, a model file, or an OpenVINO file such as 0277's, which needs `pip install openvino`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.described import AS_IT_IS, Crops, figures, judged, load_embedder
from benchmarks.recording import Row, publish
from index.metrics.verdicts import Judged, rates
from model.datasets.layouts import read_training_set
from model.runtime.embedder import Embedder

SITES = {"CUHK01": "cuhk01.csv", "WARD": "ward.csv"}
SPLITS = 3  # of the people into two halves, each of which is absent in turn


def site_crops(data: Path, embedder: Embedder) -> Iterator[tuple[str, Crops]]:
    for site, listing in SITES.items():
        yield site, Crops.of(embedder, read_training_set(data / listing))


def accuracy_rows(crops: Crops) -> Iterator[Row]:
    """Each person's first crop from each camera is a query, and every crop is in the gallery."""
    queries = crops[crops.firsts()]
    for name, other_cameras in (("The other cameras", True), ("All cameras", False)):
        yield {
            "Searched": name,
            "The model alone": figures(queries, crops, AS_IT_IS, other_cameras=other_cameras),
            "As served": figures(queries, crops, other_cameras=other_cameras),
        }


def halves(crops: Crops) -> Iterator[np.ndarray]:
    for seed in range(SPLITS):
        people = np.random.default_rng(seed).permutation(np.unique(crops.labels.people))
        yield from np.array_split(people, 2)


def verdict_rows(crops: Crops) -> Iterator[Row]:
    """Half the people are left out of a gallery of one camera, and of one of the whole site."""
    queries, results = crops[crops.firsts()], dict[str, list[Judged]]()
    for present in halves(crops):
        for camera in np.unique(crops.labels.cameras):
            stored = crops[crops.labels.cameras == camera].showing(present)
            asked = queries[queries.labels.cameras != camera]
            results.setdefault("One other camera", []).extend(judged(asked, stored))
        stored = crops[~crops.firsts()].showing(present)
        results.setdefault("All cameras", []).extend(judged(queries, stored))
    for gallery, each in results.items():
        yield {"Gallery": gallery} | rate_cells(each)


def rate_cells(results: list[Judged]) -> Row:
    return {
        f"{verdict.title()}: {kind}, %": rate
        for verdict, both in rates(results).items()
        for kind, rate in both._asdict().items()
    }


def main(data: str, *models: str) -> None:
    accuracies, verdicts = list[Row](), list[Row]()
    for model in models or ("bundled", "fast"):
        for site, crops in site_crops(Path(data), load_embedder(model)):
            where = {"Model": Path(model).stem, "Site": site}
            accuracies += [where | row for row in accuracy_rows(crops)]
            verdicts += [where | row for row in verdict_rows(crops)]
    publish("sites", "Rank-1 / mAP", accuracies)
    publish("sites", "Verdicts", verdicts)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
