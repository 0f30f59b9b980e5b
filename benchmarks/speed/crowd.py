"""Any number of made-up descriptors that cluster as real ones do.

A made-up person is the sum of three real people's mean vectors, scaled to keep their spread. A crop
of that person adds two real crops' offsets from their own people's means, scaled likewise.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from index.descriptors import Descriptors, Floats, Keys, unit
from index.engines.protocol import Entries
from model.datasets.samples import DISTRACTOR, Sample, by_person
from service.domain.crops import Record
from service.domain.times import from_microseconds
from service.evaluation.ranking import describe
from service.inference.engine import Engine
from service.operations.data_folder import DataFolder
from service.store.sqlite import Sqlite
from service.store.store import NewCrop, Store, StoredImage

REAL_CROPS = 4  # of each real person
CROPS_A_PERSON = 20  # made up; Market-1501's gallery has 17.5
CAMERAS = 16
CHUNK = 4000
SECOND = 1_000_000


class Crowd:
    def __init__(self, engine: Engine, samples: list[Sample]) -> None:
        self._samples = [
            own[len(own) * number // REAL_CROPS]
            for person, own in by_person(samples).items()
            if person != DISTRACTOR and len(own) >= REAL_CROPS
            for number in range(REAL_CROPS)
        ]
        self._manifest = engine.embedder.manifest
        self._real = describe(engine.embedder, self._samples, lambda _: None)
        vectors = self._real.vectors.reshape(-1, REAL_CROPS, self._manifest.vector_size)
        self._means = vectors.mean(axis=1)
        self._offsets = np.concatenate(vectors - self._means[:, None])

    def crops_of(self, people: Keys, rng: np.random.Generator) -> Floats:
        """One new vector for each made-up person's number."""
        parents = (np.random.default_rng(0).random((people.max() + 1, 3)) * len(self._means))[
            people
        ]
        centre = self._means.mean(axis=0)
        looks = centre + (self._means[parents.astype(int)].sum(axis=1) - 3 * centre) / 3**0.5
        offsets = self._offsets[rng.integers(len(self._offsets), size=(len(people), 2))].sum(axis=1)
        return unit(looks + offsets * (REAL_CROPS / (REAL_CROPS - 1) / 2) ** 0.5)

    def entries(self, count: int) -> Iterator[Entries]:
        """A gallery with a crop each second, from people and cameras at random."""
        rng = np.random.default_rng(1)
        for start in range(0, count, CHUNK):
            keys = np.arange(start, min(start + CHUNK, count))
            vectors = self.crops_of(rng.integers(count // CROPS_A_PERSON, size=len(keys)), rng)
            cameras = rng.integers(CAMERAS, size=len(keys)).astype(str).tolist()
            yield Entries(keys, vectors, cameras, keys * SECOND)

    def store(self, count: int, folder: Path) -> None:
        """The same gallery as a data folder. Stripes and pictures are real ones, repeated."""
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        images = [StoredImage("image/jpeg", sample.path.read_bytes()) for sample in self._samples]
        with closing(Sqlite(DataFolder(partial).database)) as database:
            store = Store(database, self._manifest)
            for entries in self.entries(count):
                real = entries.keys % len(images)
                new = [
                    # Ids and digests that rise are quick to insert, and still span their range.
                    stand_in((key * 2**256 // count).to_bytes(32), camera, time, images[row])
                    for key, time, row, camera in zip(
                        *(column.tolist() for column in (entries.keys, entries.times, real)),
                        entries.cameras,
                        strict=True,
                    )
                ]
                store.add(new, Descriptors(entries.vectors, self._real.stripes[real]))
        partial.rename(folder)


def stand_in(
    digest: bytes, camera: str | None, time: int, image: StoredImage, label: str | None = None
) -> NewCrop:
    record = Record(
        id=digest[:16].hex(),
        camera_id=camera,
        timestamp=from_microseconds(time),
        track_id=None,
        label=label,
        metadata={},
    )
    return NewCrop(record, digest, image)
