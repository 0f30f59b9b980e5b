"""Does re-ranking do harm in sparse galleries or among tracks? Do several pictures help?

python -m benchmarks.searches FOLDER [MODEL]
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from benchmarks.described import Crops, figures, load_embedder
from benchmarks.recording import Row, publish
from index.descriptors import Descriptors, Keys
from model.datasets.layouts import read_test_set
from model.datasets.samples import Sample
from model.runtime.embedder import Embedder
from model.runtime.pictures import read_crop
from model.runtime.resizing import to_pixels
from service.evaluation.ranking import labels_of

TRACK_PEOPLE, TRACK_CROPS = 100, 50
MOST_PICTURES = 4


def frames(crop: Image.Image, rng: np.random.Generator) -> Iterator[Image.Image]:
    """Someone standing still: the box trembles, the light flickers, each frame is compressed."""
    for _ in range(TRACK_CROPS):
        left, top, right, bottom = rng.uniform(0, 0.06, 4) * (crop.size * 2)
        frame = crop.resize(crop.size, box=(left, top, crop.width - right, crop.height - bottom))
        file = io.BytesIO()
        ImageEnhance.Brightness(frame).enhance(rng.uniform(0.95, 1.05)).save(file, "JPEG")
        yield Image.open(file)


def tracks_of(embedder: Embedder, samples: list[Sample]) -> Crops:
    rng, manifest, parts = np.random.default_rng(0), embedder.manifest, []
    for sample in samples:
        track = frames(read_crop(sample.path), rng)
        pixels = [to_pixels(f, manifest.height, manifest.width, manifest.resize) for f in track]
        parts.append(Descriptors(*embedder.embed(np.stack(pixels))[:2]))
    repeated = [sample for sample in samples for _ in range(TRACK_CROPS)]
    return Crops(manifest, Descriptors.concatenate(parts), labels_of(repeated))


def odd_galleries(
    embedder: Embedder, queries: Crops, everyone: Crops, samples: list[Sample]
) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    rows_of = [
        rng.permutation(np.flatnonzero(everyone.labels.people == person))
        for person in rng.permutation(np.unique(queries.labels.people))
    ]

    def some(crops: int, people: int | None = None) -> Keys:
        return np.concatenate([rows[:crops] for rows in rows_of[:people]])

    tracks = tracks_of(embedder, [samples[row] for row in some(2, TRACK_PEOPLE)])
    galleries = {f"{crops} a person": everyone[some(crops)] for crops in (1, 2, 5)} | {
        "2 each of 50 people": everyone[some(2, 50)],
        f"2 tracks of {TRACK_CROPS} each of {TRACK_PEOPLE} people": tracks,
    }
    for name, gallery in galleries.items():
        asked = queries.showing(gallery.labels.people)
        yield {
            "Gallery": name,
            "Crops": f"{len(gallery):,}",
            "Plain": figures(asked, gallery),
            "Re-ranked": figures(asked, gallery, rerank=True),
        }


def several_pictures(queries: Crops, gallery: Crops) -> Iterator[Row]:
    """The extra pictures come from the query's own camera, so they never count as matches."""
    extras = [
        np.flatnonzero((gallery.labels.people == person) & (gallery.labels.cameras == camera))
        for person, camera in zip(queries.labels.people, queries.labels.cameras, strict=True)
    ]
    rows = np.flatnonzero([1 + len(extra) >= MOST_PICTURES for extra in extras])
    for count in (1, 2, MOST_PICTURES):
        asked = (
            Descriptors.concatenate([queries.one(row), gallery.described[extras[row][: count - 1]]])
            for row in rows.tolist()
        )
        result = figures(queries[rows], gallery, asked=asked)
        yield {"Pictures": str(count), "Queries": f"{len(rows):,}", "Rank-1 / mAP": result}


def main(folder: str, model: str = "bundled") -> None:
    embedder = load_embedder(model)
    asked, stored = read_test_set(Path(folder))
    queries, gallery = Crops.of(embedder, asked), Crops.of(embedder, stored)
    publish("searches", "Re-ranking", list(odd_galleries(embedder, queries, gallery, stored)))
    publish("searches", "Several pictures", list(several_pictures(queries, gallery)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
