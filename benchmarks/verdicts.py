"""How often is `is_match` wrong, and how often does it find the person?

python -m benchmarks.verdicts FOLDER [MODEL.onnx]
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.described import Crops, Row
from index.adaptation.site_transform import Learned
from index.engines.protocol import Filter
from index.scoring.search import Searcher
from model.datasets.changed_cameras import change
from model.datasets.layouts import read_test_set
from model.datasets.samples import DISTRACTOR
from model.runtime.model_file import BUNDLED, read_model_file
from service.cli.terminal import print_table
from service.inference.engine import Engine, start_engine

TOP_K = 100
# Into how many groups the people are split, each left out in turn; and the most crops kept.
GALLERIES = ((25, 10), (10, 1000), (2, None), (20, None))


def judge(searcher: Searcher, queries: Crops, gallery: Crops) -> Iterator[tuple[bool, bool | None]]:
    """For each query: did someone else's crop get a match, and did its person's on another camera?

    A distractor, which may be part of anyone, counts only against a query for someone absent.
    """
    people, cameras = gallery.labels.people, gallery.labels.cameras
    for query, person, camera in zip(
        queries.each(), queries.labels.people, queries.labels.cameras, strict=True
    ):
        ranking = searcher.search(query, TOP_K, Filter(), rerank=False)
        matches, own = ranking.keys[ranking.verdicts], people == person
        wrong, true = ~own & ~(own.any() & (people == DISTRACTOR)), own & (cameras != camera)
        yield wrong[matches].any(), true[matches].any() if true.any() else None


def searches(
    engine: Engine,
    queries: Crops,
    everyone: Crops,
    learned: Learned | None = None,
    galleries: Sequence[tuple[int, int | None]] = GALLERIES,
) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    people = rng.permutation(np.unique(queries.labels.people))
    for groups, most in galleries:
        false: list[bool] = []
        others: list[tuple[bool, bool | None]] = []
        for absent in np.array_split(people, groups):
            rows = np.flatnonzero(~np.isin(everyone.labels.people, absent))
            gallery = everyone[rng.permutation(rows)[:most]]
            searcher = gallery.searcher(engine, learned)
            present = queries.showing(gallery.labels.people)
            some = present[rng.permutation(len(present))[: len(queries) // groups]]
            false += [wrong for wrong, _ in judge(searcher, queries.showing(absent), gallery)]
            others += judge(searcher, some, gallery)
        yield {
            "Gallery": f"{len(gallery):,} crops, 1/{groups} of the people left out",
            "False matches": percent(false),
            "Found": percent([found for _, found in others if found is not None]),
            "With a stranger": percent([wrong for wrong, _ in others]),
        }


def pairs(engine: Engine, queries: Crops, gallery: Crops) -> Row:
    """What `/verify` says of each query and a stranger, or its person on another camera."""
    rng, searcher = np.random.default_rng(0), gallery.searcher(engine)
    verdicts: dict[str, list[bool]] = {"False matches": [], "Found": []}
    for row, query in enumerate(queries.each()):
        same = gallery.labels.people == queries.labels.people[row]
        elsewhere = gallery.labels.cameras != queries.labels.cameras[row]
        for said, mask in zip(verdicts.values(), (~same, same & elsewhere), strict=True):
            if mask.any():
                other = gallery.one(rng.choice(np.flatnonzero(mask)))
                said.append(bool(searcher.compare(query, other)[1]))
    figures = {name: percent(said) for name, said in verdicts.items()}
    return {"Gallery": "None: a pair"} | figures | {"With a stranger": ""}


def alone(engine: Engine, queries: Crops, everyone: Crops) -> Row:
    """A first trial's gallery: the crops of the person who is asked for, and nobody else's."""
    found = []
    for person in np.unique(queries.labels.people)[:, None]:
        gallery = everyone.showing(person)
        verdicts = judge(gallery.searcher(engine), queries.showing(person), gallery)
        found += [true for _, true in verdicts if true is not None]
    return {
        "Gallery": "Only the person's own crops",
        "False matches": "",
        "Found": percent(found),
        "With a stranger": "",
    }


def percent(values: list[bool]) -> str:
    return f"{100 * np.mean(values):.1f}% of {len(values):,}"


def main(folder: str, model: str = str(BUNDLED)) -> None:
    engine = start_engine(read_model_file(Path(model)), "cpu")
    if engine.embedder.manifest.calibration is None:
        sys.exit(f"{model} gives no verdict: run `passerby calibrate` first")
    test = read_test_set(Path(folder))
    for view in (None, change):
        queries, gallery = (Crops.of(engine, samples, view) for samples in test)
        print("Changed cameras" if view else "The set as it is")
        trial = engine, queries, gallery
        print_table([pairs(*trial), alone(*trial), *searches(*trial)])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
