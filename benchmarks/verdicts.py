"""How often is a verdict wrong on Market-1501, and how often does it find the person?

python -m benchmarks.verdicts MARKET [MODEL]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.described import Crops, judged, load_embedder
from benchmarks.recording import Row, publish
from benchmarks.sites import rate_cells
from model.datasets.layouts import read_test_set

# Into how many groups the people are split, each left out in turn; and the most crops kept.
GALLERIES = ((25, 10), (10, 1000), (2, None), (10, None))


def searches(queries: Crops, everyone: Crops) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    people = rng.permutation(np.unique(queries.labels.people))
    for groups, most in GALLERIES:
        results = []
        for absent in np.array_split(people, groups):
            rows = np.flatnonzero(~np.isin(everyone.labels.people, absent))
            stored = everyone[rng.permutation(rows)[:most]]
            present = queries.showing(stored.labels.people)
            some = present[rng.permutation(len(present))[: len(queries) // groups]]
            results += judged(queries.showing(absent), stored) + judged(some, stored)
        gallery = f"{len(stored):,} crops, with 1/{groups} of the people left out"
        yield {"Gallery": gallery} | rate_cells(results)


def main(folder: str, model: str = "bundled") -> None:
    embedder = load_embedder(model)
    queries, gallery = (Crops.of(embedder, samples) for samples in read_test_set(Path(folder)))
    publish("verdicts", Path(model).stem, list(searches(queries, gallery)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
