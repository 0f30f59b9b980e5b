"""Setting a model's verdict from labelled crops."""

from dataclasses import asdict, replace
from pathlib import Path

from index.alignment import aligned_scores
from index.verdict import MIN_PEOPLE, Calibration
from model.datasets.holdout import digest_of, hold_out
from model.datasets.layouts import read_training_set
from model.datasets.samples import Sample
from model.runtime.model_file import Manifest
from service.engine import Engine
from service.errors import ServiceError
from service.evaluation import Advance, describe, labels_of

MAX_PEOPLE = 400
MAX_CROPS_EACH = 30


def unseen_people(manifest: Manifest, data: Path) -> list[Sample]:
    """Of the model's own training set, only those who were held out: it knows the rest too well."""
    samples, training = read_training_set(data), manifest.training
    own = training.get("data", {}).get("digest") == digest_of(samples)
    if own:
        samples = hold_out(samples, training["recipe"]["validation"])[1]
    by_person: dict[str, list[Sample]] = {}
    for sample in samples:
        by_person.setdefault(sample.person, []).append(sample)
    if len(by_person) < MIN_PEOPLE:
        found = "were held out of its training" if own else f"are in {data}"
        raise ServiceError(
            f"calibrating needs at least {MIN_PEOPLE} people that the model has not trained on; "
            f"{len(by_person)} {found}"
        )
    chosen = list(by_person.values())[:MAX_PEOPLE]
    return [sample for crops in chosen for sample in crops[:: -(-len(crops) // MAX_CROPS_EACH)]]


def calibrated(engine: Engine, samples: list[Sample], advance: Advance) -> Manifest:
    manifest = engine.embedder.manifest
    crops = describe(engine.embedder, samples, advance)
    calibration = Calibration.fit(
        crops.vectors,
        labels_of(samples).people,
        lambda row: aligned_scores(crops[row : row + 1], crops, manifest.stripe_share),
    )
    return replace(manifest, calibration=asdict(calibration))
