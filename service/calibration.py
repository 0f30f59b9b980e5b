"""Setting a model's verdict from labelled crops."""

from dataclasses import asdict, replace
from pathlib import Path

from index.alignment import aligned_scores
from index.verdict import MIN_PEOPLE, Calibration
from model.datasets.holdout import spread, trained_people
from model.datasets.layouts import read_training_set
from model.datasets.samples import Sample, by_person
from model.runtime.model_file import Manifest
from service.engine import Engine
from service.errors import ServiceError
from service.evaluation import Advance, describe, labels_of

MAX_PEOPLE = 400
MAX_CROPS_EACH = 30


def unseen_people(manifest: Manifest, data: Path) -> list[Sample]:
    """The model tells those that it trained on apart too easily to say anything of strangers."""
    samples = read_training_set(data)
    trained = trained_people(samples, manifest.fingerprints)
    unseen = [crops for person, crops in by_person(samples).items() if person not in trained]
    if len(unseen) < MIN_PEOPLE:
        raise ServiceError(
            f"calibrating needs at least {MIN_PEOPLE} people that the model has not trained on, "
            f"and {data} has {len(unseen)}. Give a folder of other people, or train on about 250, "
            "of whom enough are held out."
        )
    return [sample for crops in unseen[:MAX_PEOPLE] for sample in spread(crops, MAX_CROPS_EACH)]


def calibrated(engine: Engine, samples: list[Sample], advance: Advance) -> Manifest:
    manifest = engine.embedder.manifest
    crops = describe(engine.embedder, samples, advance)
    calibration = Calibration.fit(
        crops.vectors,
        labels_of(samples).people,
        lambda row: aligned_scores(crops[row : row + 1], crops, manifest.stripe_share),
    )
    return replace(manifest, calibration=asdict(calibration))
