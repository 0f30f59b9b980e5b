"""How often is `is_match` wrong, and how often does it find the person?

python -m benchmarks.verdicts FOLDER [MODEL.onnx]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.described import Crops, Row
from index.protocol import Filter
from index.search import Searcher
from model.datasets.layouts import read_test_set
from model.runtime.model_file import BUNDLED, read_model_file
from service.cli.terminal import print_table
from service.engine import Engine, start_engine

TOP_K = 100
# Into how many groups the people are split, each left out in turn; and the most crops kept.
GALLERIES = ((25, 10), (10, 1000), (2, None), (20, None))


def judge(searcher: Searcher, queries: Crops, gallery: Crops) -> tuple[list[bool], list[bool]]:
    """For each query: did any crop get a match, and did its person's from another camera?"""
    anyone, found = [], []
    for query, person, camera in zip(
        queries.each(), queries.labels.people, queries.labels.cameras, strict=True
    ):
        ranking = searcher.search(query, TOP_K, Filter(), rerank=False)
        matches = ranking.keys[ranking.verdicts]
        true = (gallery.labels.people == person) & (gallery.labels.cameras != camera)
        anyone.append(len(matches) > 0)
        if true.any():
            found.append(true[matches].any())
    return anyone, found


def searches(engine: Engine, queries: Crops, everyone: Crops) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    people = rng.permutation(np.unique(queries.labels.people))
    for groups, most in GALLERIES:
        false: list[bool] = []
        found: list[bool] = []
        for absent in np.array_split(people, groups):
            rows = np.flatnonzero(~np.isin(everyone.labels.people, absent))
            gallery = everyone[rng.permutation(rows)[:most]]
            searcher, present = gallery.searcher(engine), queries.showing(gallery.labels.people)
            some = present[rng.permutation(len(present))[: len(queries) // groups]]
            false += judge(searcher, queries.showing(absent), gallery)[0]
            found += judge(searcher, some, gallery)[1]
        name = f"{len(gallery):,} crops, 1/{groups} of the people left out"
        yield {"Gallery": name, "False matches": percent(false), "Found": percent(found)}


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
    return {"Gallery": "None: a pair"} | {name: percent(said) for name, said in verdicts.items()}


def percent(values: list[bool]) -> str:
    return f"{100 * np.mean(values):.1f}% of {len(values):,}"


def main(folder: str, model: str = str(BUNDLED)) -> None:
    engine = start_engine(read_model_file(Path(model)), "cpu")
    if engine.embedder.manifest.calibration is None:
        sys.exit(f"{model} gives no verdict: run `passerby calibrate` first")
    test = read_test_set(Path(folder))
    for changed in (False, True):
        queries, gallery = (Crops.of(engine, samples, changed) for samples in test)
        print("Changed cameras" if changed else "The set as it is")
        print_table([pairs(engine, queries, gallery), *searches(engine, queries, gallery)])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
