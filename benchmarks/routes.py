"""What travel times add on Market-1501, and what they cost when the times are wrong.

python -m benchmarks.routes MARKET [--validation]

With --validation, the people who are held out of training are searched for in the training split.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.described import Crops, load_embedder
from benchmarks.recording import Row, publish
from index.adaptation.travel_times import TravelTimes
from index.descriptors import Floats, Keys
from index.metrics.ranking import accuracy
from index.scoring.search import MAX_TOP_K, Candidates, Wanted
from model.datasets.holdout import hold_out
from model.datasets.layouts import read_test_set, read_training_set
from model.datasets.samples import Sample

FRAME, SECOND = 40_000, 1_000_000  # microseconds
NAME = re.compile(r"_c(\d)s(\d)_(\d{6})_")


def frame_times(market: Path, samples: list[Sample]) -> Keys:
    """Since the recording began. A camera's sequences follow one another, at 25 frames a second."""
    lengths = np.zeros((10, 10), np.int64)
    for folder in ("bounding_box_train", "bounding_box_test", "query"):
        for path in market.glob(f"{folder}/*.jpg"):
            camera, sequence, frame = _place(path)
            lengths[camera, sequence] = max(int(lengths[camera, sequence]), frame)
    starts = lengths.cumsum(axis=1) - lengths
    places = (_place(sample.path) for sample in samples)
    return FRAME * np.array(
        [starts[camera, sequence] + frame for camera, sequence, frame in places]
    )


def _place(path: Path) -> tuple[int, ...]:
    found = NAME.search(path.name)
    assert found, path
    return tuple(map(int, found.groups()))


def clocks(queries: Crops, asked: Keys, stored: Crops, times: Keys) -> dict[str, tuple[Keys, Keys]]:
    """By what is wrong with them, the queries' times and the gallery's."""
    rng, uploads = np.random.default_rng(0), np.arange(len(times)) * SECOND // 200
    late = [3600 * SECOND * (crops.labels.cameras == "c2") for crops in (queries, stored)]
    return {
        "The frames' own times": (asked, times),
        "All times shuffled": (rng.permutation(asked), rng.permutation(times)),
        "Times of upload": (uploads[-1] + np.arange(len(asked)) * SECOND // 20, uploads),
        "One camera's clock an hour ahead": (asked + late[0], times + late[1]),
        "Every query's time five minutes off": (asked + 300 * SECOND, times),
    }


def search(queries: Crops, asked: Keys | None, stored: Crops, times: Keys) -> Row:
    gallery = stored.gallery(times=times)
    searcher, judge = replace(gallery.searcher, judge=None), gallery.judge()
    cameras = stored.labels.cameras.tolist()
    travel = TravelTimes.learn(
        gallery.described.vectors, cameras, times, judge.crowd, judge.calibration
    )

    def bonus(camera: str, time: int, crops: Candidates, scores: Floats) -> Floats:
        return travel.bonuses(camera, time, crops.cameras, crops.times, scores)

    def rankings() -> Iterator[Keys]:
        for row, query in enumerate(queries.through(gallery.transform).each()):
            own = None if asked is None else partial(bonus, queries.labels.cameras[row], asked[row])
            yield searcher.search(query, Wanted(MAX_TOP_K, bonus=own)).keys

    result = accuracy(rankings(), queries.labels, stored.labels)
    return {"Rank-1": result.cmc[0], "mAP": result.mean_ap}


def main(folder: str, option: str = "") -> None:
    market, embedder = Path(folder), load_embedder("bundled")
    if option:
        everyone = read_training_set(market)
        test = hold_out(everyone, 0.08)[1], everyone
    else:
        test = read_test_set(market)
    queries, stored = (Crops.of(embedder, samples) for samples in test)
    asked, times = (frame_times(market, samples) for samples in test)
    rows = [{"Times": "None: pictures alone"} | search(queries, None, stored, times)]
    for name, (theirs, ours) in clocks(queries, asked, stored, times).items():
        rows.append({"Times": name} | search(queries, theirs, stored, ours))
    publish("routes", "Validation people" if option else "Test people", rows)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--validation"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
