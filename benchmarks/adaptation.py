"""What adapting gains at a strange site, what it costs on familiar cameras, and how long it takes.

python -m benchmarks.adaptation FOLDER
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks import verdicts
from benchmarks.described import Crops, Row, measured
from benchmarks.plot import plot_gain
from benchmarks.servers import passerby
from benchmarks.speed.bench import seconds
from benchmarks.speed.crowd import stand_in
from benchmarks.strange_site import at_strange_site
from index.adaptation import camera_means
from index.adaptation.metric_learning import Labelled, adapt, learn
from index.adaptation.site_transform import Learned, SiteTransform
from model.datasets.changed_cameras import change
from model.datasets.layouts import read_test_set
from model.datasets.samples import DISTRACTOR
from model.runtime.model_file import BUNDLED, read_model_file
from service.cli.terminal import print_table
from service.inference.engine import Engine, start_engine
from service.operations.data_folder import DataFolder
from service.search.labelled import pick_labelled
from service.store.sqlite import Sqlite
from service.store.store import Store, StoredImage

LABELLED = (60, 100, 200, 300)  # people
WRONG = 0.1
TRACK_STEPS = 4
TIMED_CROPS = 10_000


@dataclass
class Site:
    """Some test people may be labelled. Only the others are searched for, and among."""

    engine: Engine
    queries: Crops
    everyone: Crops

    def __post_init__(self) -> None:
        rng, vectors = np.random.default_rng(0), self.everyone.described.vectors
        self.people = rng.permutation(np.unique(self.queries.labels.people))
        others = np.append(self.people[max(LABELLED) :], DISTRACTOR)
        self.queries, self.gallery = self.queries.showing(others), self.everyone.showing(others)
        cameras, most = self.everyone.labels.cameras, camera_means.SAMPLE
        stranger = camera_means.typical_distance(rng.permutation(vectors)[:most])
        samples = {c: rng.permutation(vectors[cameras == c])[:most] for c in np.unique(cameras)}
        means = {name: camera_means.camera_mean(each, stranger) for name, each in samples.items()}
        self.corrected = SiteTransform(camera_means.offsets(means))

    def adapted(
        self, people: int, wrong: float = 0, lens: SiteTransform | None = None
    ) -> SiteTransform:
        lens, rng = lens or self.corrected, np.random.default_rng(0)
        crops = self.everyone.showing(self.people[:people]).through(lens)
        labels = crops.labels.people
        labels = np.where(rng.random(len(labels)) < wrong, rng.permutation(labels), labels)
        picks = pick_labelled(
            [(row, labels[row], crops.labels.cameras[row], None) for row in range(len(crops))]
        )
        labelled = Labelled(crops.described[np.array([*picks])], *np.transpose([*picks.values()]))
        share = self.engine.embedder.manifest.stripe_share
        return replace(lens, learned=adapt(labelled, share, lambda _: None).learned)

    def from_tracks(self) -> SiteTransform:
        """With no labels: each person on each camera stands for a track, and for a person."""
        crops = self.everyone.showing(self.people[: max(LABELLED)]).through(self.corrected)
        _, tracks = np.unique(crops.labels.people + crops.labels.cameras, return_inverse=True)
        metric = learn(Labelled(crops.described, tracks, np.arange(len(crops))), TRACK_STEPS)
        plain = self.gallery.searcher(self.engine)
        assert plain.calibration
        learned = Learned(metric, plain.stripe_share, plain.calibration)
        return replace(self.corrected, learned=learned)

    def figures(self, lens: SiteTransform, camera_known: bool = True) -> tuple[float, float]:
        queries, gallery = self.queries.through(lens, camera_known), self.gallery.through(lens)
        return measured(gallery.searcher(self.engine, lens.learned), queries, gallery)

    def rows(self, whole: bool) -> Iterator[tuple[str, tuple[float, float]]]:
        yield "The model alone", self.figures(SiteTransform())
        yield "Cameras corrected", self.figures(self.corrected)
        for people in LABELLED if whole else LABELLED[-1:]:
            lens = self.adapted(people)
            yield f"{people} people labelled", self.figures(lens)
        print(f"The metric of {people} people went live: {bool(lens.learned)}")
        yield "The same, with no camera_id", self.figures(lens, camera_known=False)
        yield "The same, a tenth of labels wrong", self.figures(self.adapted(people, WRONG))
        yield "Tracks as labels", self.figures(self.from_tracks())
        if whole:
            yield (
                "Labels with no correction",
                self.figures(self.adapted(people, lens=SiteTransform())),
            )
            for each in (SiteTransform(), self.corrected, lens):
                asked, stored = self.queries.through(each), self.gallery.through(each)
                print_table(
                    list(verdicts.searches(self.engine, asked, stored, each.learned, [(2, None)]))
                )


def time_and_memory(engine: Engine, crops: Crops) -> Row:
    crops = crops[np.flatnonzero(crops.labels.people != DISTRACTOR)[:TIMED_CROPS]]
    labels = zip(crops.labels.people.tolist(), crops.labels.cameras.tolist(), strict=True)
    new = [
        stand_in(row.to_bytes(32, "little"), camera, row, StoredImage("", b""), person)
        for row, (person, camera) in enumerate(labels)
    ]
    with tempfile.TemporaryDirectory() as folder:
        with closing(Sqlite(DataFolder(Path(folder)).database)) as database:
            Store(database, engine.embedder.manifest).add(new, crops.described)
        with passerby(Path(folder)) as server:
            taken = seconds(server.client.call, "POST", "/adapt")
            peak = f"{server.peak_bytes() / 1e9:.2f}"
    return {"Labelled crops": f"{len(crops):,}", "Seconds": f"{taken:.0f}", "Server's GB": peak}


def main(folder: str) -> None:
    engine, test = start_engine(read_model_file(BUNDLED), "cpu"), read_test_set(Path(folder))
    for name, view in (("Strange site", at_strange_site), ("Changed", change), ("As it is", None)):
        site = Site(engine, *(Crops.of(engine, samples, view) for samples in test))
        rows = dict(site.rows(whole=view is at_strange_site))
        print_table([{name: what, "": f"{r:.1f} / {m:.1f}"} for what, (r, m) in rows.items()])
        if view is at_strange_site:
            curve = {0: rows["Cameras corrected"]} | {
                n: rows[f"{n} people labelled"] for n in LABELLED
            }
            plot_gain({n: np.subtract(each, rows["The model alone"]) for n, each in curve.items()})
            print_table([time_and_memory(engine, site.everyone)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
