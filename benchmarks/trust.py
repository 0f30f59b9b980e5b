"""How far answers can be trusted: the verdict, re-ranking on odd galleries, and several pictures.

python -m benchmarks.trust FOLDER [MODEL.onnx]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from index.descriptors import Descriptors, Keys, unit
from index.faiss_cpu import CpuIndex
from index.metrics import Labels, accuracy
from index.protocol import Filter
from index.search import MAX_TOP_K, Searcher
from model.datasets.layouts import read_test_set
from model.datasets.samples import DISTRACTOR, Sample
from model.runtime.model_file import BUNDLED, read_model_file
from service.cli.terminal import print_table
from service.engine import Engine, start_engine
from service.evaluation import describe, fill, labels_of

Row = dict[str, str]
TRACK_CROPS = 50
TRACK_NOISE = 0.012  # in each of 512 numbers: a cosine of 0.93 between two crops of a track


@dataclass(frozen=True)
class Crops:
    described: Descriptors
    labels: Labels

    def __len__(self) -> int:
        return len(self.described)

    def __getitem__(self, rows: Keys) -> "Crops":
        return Crops(
            self.described[rows], Labels(self.labels.people[rows], self.labels.cameras[rows])
        )

    def of(self, people: np.ndarray) -> "Crops":
        return self[np.flatnonzero(np.isin(self.labels.people, people))]

    def one(self, row: int) -> Descriptors:
        return self.described[row : row + 1]


class Bench:
    def __init__(self, engine: Engine, queries: Crops, gallery: Crops) -> None:
        self.engine, self.queries, self.gallery = engine, queries, gallery
        self.rng = np.random.default_rng(0)
        self.people = self.rng.permutation(np.unique(queries.labels.people))

    def searcher(self, gallery: Crops) -> Searcher:
        index = CpuIndex(gallery.described.vectors.shape[1])
        return replace(self.engine, index=index).searcher(fill(index, gallery.described))

    def matched(self, queries: Crops, gallery: Crops) -> tuple[list[bool], list[bool]]:
        """For each query: did any crop get a match, and did its person's from another camera?"""
        searcher, labels = self.searcher(gallery), gallery.labels
        anyone, right = [], []
        for row in range(len(queries)):
            ranking = searcher.search(queries.one(row), 100, Filter(), rerank=False)
            hits = ranking.keys[ranking.verdicts]
            true = (labels.people == queries.labels.people[row]) & (
                labels.cameras != queries.labels.cameras[row]
            )
            anyone.append(len(hits) > 0)
            if true.any():
                right.append(true[hits].any())
        return anyone, right

    def verdicts(self) -> Iterator[Row]:
        for name, splits, count in (
            ("half the people", 2, None),
            ("a tenth left out", 10, None),
            ("10 crops", 10, 10),
        ):
            false: list[bool] = []
            found: list[bool] = []
            for absent in np.array_split(self.people, splits):
                rows = np.flatnonzero(~np.isin(self.gallery.labels.people, absent))
                gallery = self.gallery[self.rng.permutation(rows)[:count]]
                false += self.matched(self.queries.of(absent), gallery)[0]
                present = self.queries.of(gallery.labels.people)
                found += self.matched(
                    present[self.rng.permutation(len(present))[: len(self.queries) // splits]],
                    gallery,
                )[1]
            yield {
                "Gallery": name,
                "Crops": f"{len(gallery):,}",
                "False matches": _percent(false),
                "Found": _percent(found),
            }

    def pairs(self) -> Iterator[Row]:
        searcher, labels = self.searcher(self.gallery[np.arange(0)]), self.gallery.labels
        verdicts: dict[str, list[bool]] = {"Same person": [], "Strangers": []}
        for row in range(len(self.queries)):
            same = labels.people == self.queries.labels.people[row]
            elsewhere = labels.cameras != self.queries.labels.cameras[row]
            for name, mask in zip(verdicts, (same & elsewhere, ~same), strict=True):
                if mask.any():
                    other = self.gallery.one(self.rng.choice(np.flatnonzero(mask)))
                    verdicts[name].append(bool(searcher.compare(self.queries.one(row), other)[1]))
        yield {f"Pairs matched: {name}": _percent(values) for name, values in verdicts.items()}

    def reranking(self) -> Iterator[Row]:
        people = self.gallery.labels.people
        shuffled = [
            self.rng.permutation(np.flatnonzero(people == p))
            for p in self.people
            if p != DISTRACTOR
        ]
        galleries = {
            f"{n} a person": self.gallery[np.concatenate([rows[:n] for rows in shuffled])]
            for n in (1, 2, 5)
        }
        tracks = self.gallery[
            np.concatenate([rows[:2] for rows in shuffled[:150]]).repeat(TRACK_CROPS)
        ]
        noise = TRACK_NOISE * self.rng.standard_normal(tracks.described.vectors.shape, np.float32)
        jittered = replace(tracks.described, vectors=unit(tracks.described.vectors + noise))
        galleries["2 tracks of 50"] = replace(tracks, described=jittered)
        for name, gallery in galleries.items():
            queries, searcher = self.queries.of(gallery.labels.people), self.searcher(gallery)
            row = {"Gallery": name, "Crops": f"{len(gallery):,}"}
            for heading, rerank in (("Plain", False), ("Re-ranked", True)):
                asked = (queries.one(n) for n in range(len(queries)))
                row[heading] = _figures(searcher, asked, queries, gallery, rerank, 400)
            yield row

    def several_pictures(self) -> Iterator[Row]:
        """The extra pictures come from the query's own camera, so they never count as matches."""
        labels, searcher = self.gallery.labels, self.searcher(self.gallery)
        extras = [
            np.flatnonzero((labels.people == person) & (labels.cameras == camera))
            for person, camera in zip(
                self.queries.labels.people, self.queries.labels.cameras, strict=True
            )
        ]
        rows = np.flatnonzero([len(extra) >= 3 for extra in extras])
        for count in (1, 2, 4):
            asked = (
                Descriptors.concatenate(
                    [self.queries.one(row), self.gallery.described[extras[row][: count - 1]]]
                )
                for row in rows.tolist()
            )
            figures = _figures(searcher, asked, self.queries[rows], self.gallery, False, MAX_TOP_K)
            yield {"Pictures": str(count), "Queries": f"{len(rows):,}", "Rank-1 / mAP": figures}


def _figures(
    searcher: Searcher,
    asked: Iterator[Descriptors],
    queries: Crops,
    gallery: Crops,
    rerank: bool,
    depth: int,
) -> str:
    rankings = (searcher.search(query, depth, Filter(), rerank).keys for query in asked)
    result = accuracy(rankings, queries.labels, gallery.labels)
    return f"{result.cmc[0]:.1f} / {result.mean_ap:.1f}"


def _percent(values: list[bool]) -> str:
    return f"{100 * np.mean(values):.1f}% of {len(values):,}"


def main(folder: str, model: str = str(BUNDLED)) -> None:
    engine = start_engine(read_model_file(Path(model)), "cpu")
    if engine.embedder.manifest.calibration is None:
        sys.exit(f"{model} gives no verdict: run `passerby calibrate` first")

    def crops(samples: list[Sample], changed: bool) -> Crops:
        return Crops(
            describe(engine.embedder, samples, lambda _: None, changed), labels_of(samples)
        )

    queries, gallery = read_test_set(Path(folder))
    for changed in (False, True):
        print("Changed cameras" if changed else "The set as it is", flush=True)
        bench = Bench(engine, crops(queries, changed), crops(gallery, changed))
        more = () if changed else (bench.reranking, bench.several_pictures)
        for table in (bench.verdicts, bench.pairs, *more):
            print_table(list(table()))
            print(flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
