"""Any number of made-up descriptors that cluster as real ones do.

A made-up person is the sum of three real people's mean vectors, scaled to keep their spread. A crop
of that person adds two real crops' offsets from their own people's means, scaled likewise.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.described import Crops
from index.descriptors import Descriptors, Floats, Keys, unit
from index.engines.protocol import Entries
from model.datasets.samples import DISTRACTOR, Sample, by_person
from model.runtime.embedder import Embedder
from model.runtime.model_file import Manifest
from service.domain.crops import NewCrop, StoredImage
from service.operations.data_folder import DataFolder
from service.store.adding import add_crops
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.gallery import GalleryRow
from service.store.sqlite import Sqlite

REAL_CROPS = 4  # of each real person
CROPS_A_PERSON = 20  # made up; Market-1501's gallery has 17.5
CAMERAS = 16
CHUNK = 4000
SECOND = 1_000_000
PRIMES = np.array([2654435761, 2246822519, 3266489917], np.uint64)  # they scatter people's parents


class Crowd:
    def __init__(self, embedder: Embedder, samples: list[Sample]) -> None:
        self._samples = [
            own[len(own) * number // REAL_CROPS]
            for person, own in by_person(samples).items()
            if person != DISTRACTOR and len(own) >= REAL_CROPS
            for number in range(REAL_CROPS)
        ]
        self._manifest = embedder.manifest
        self._real = Crops.of(embedder, self._samples).described
        vectors = self._real.vectors.reshape(-1, REAL_CROPS, self._manifest.vector_size)
        self._means = vectors.mean(axis=1)
        self._offsets = np.concatenate(vectors - self._means[:, None])

    def crops_of(self, people: Keys, rng: np.random.Generator) -> Floats:
        """One new vector for each made-up person's number."""
        parents = (
            people[:, None].astype(np.uint64) * PRIMES % np.uint64(2**32) * len(self._means) >> 32
        )
        centre = self._means.mean(axis=0)
        looks = centre + (self._means[parents].sum(axis=1) - 3 * centre) / 3**0.5
        offsets = self._offsets[rng.integers(len(self._offsets), size=(len(people), 2))].sum(axis=1)
        return unit(looks + offsets * (REAL_CROPS / (REAL_CROPS - 1) / 2) ** 0.5)

    def entries(self, count: int) -> Iterator[Entries]:
        """A gallery with a crop each second, from people and cameras at random."""
        rng = np.random.default_rng(1)
        for start in range(0, count, CHUNK):
            keys = np.arange(start, min(start + CHUNK, count))
            vectors = self.crops_of(rng.integers(count // CROPS_A_PERSON, size=len(keys)), rng)
            cameras = rng.integers(CAMERAS, size=len(keys)).astype(str).tolist()
            yield Entries(keys, vectors, cameras, keys * SECOND, keys)

    def store(self, count: int, folder: Path) -> None:
        """The same gallery as a data folder. Stripes and pictures are real ones, repeated."""
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        images = [StoredImage("image/jpeg", sample.path.read_bytes()) for sample in self._samples]
        with closing(Sqlite(DataFolder(partial).database)) as database:
            store = store_for(database, self._manifest)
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
                add_crops(
                    database, store, new, Descriptors(entries.vectors, self._real.stripes[real])
                )
        partial.rename(folder)


def store_for(database: Database, manifest: Manifest) -> DescriptorStore:
    """Make a new gallery that of this model, as a server's first start does."""
    row = GalleryRow(database)
    row.choose_model(manifest.id, "bundled", old_can_serve=False)
    with database.transaction() as connection:
        row.swap(connection, manifest.title, [])
    return DescriptorStore(database, manifest)


def stand_in(
    digest: bytes, camera: str | None, time: int, image: StoredImage, label: str | None = None
) -> NewCrop:
    return NewCrop(digest[:16].hex(), digest, image, time, camera_id=camera, label=label)
