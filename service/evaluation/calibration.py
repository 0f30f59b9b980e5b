"""Calibrating a model file's verdicts on a labelled folder."""

from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from index.adaptation.calibration import MIN_PEOPLE, calibrate
from index.looks import Crowd
from index.scoring.verdict import Judge, Verdict
from model.datasets.holdout import spread, trained_people
from model.datasets.layouts import read_calibration_set
from model.datasets.samples import Sample, by_person
from model.runtime.model_file import Manifest
from service.domain.errors import ServiceError
from service.evaluation.ranking import Advance, describe, labels_of
from service.inference.engine import Engine

MAX_PEOPLE = 400
MAX_CROPS_EACH = 12


def unseen_people(manifest: Manifest, data: Path) -> list[Sample]:
    """The model tells those that it trained on apart too easily to say anything of strangers."""
    samples = read_calibration_set(data)
    trained = trained_people(samples, manifest.fingerprints)
    unseen = [crops for person, crops in by_person(samples).items() if person not in trained]
    if len(unseen) < MIN_PEOPLE:
        raise ServiceError(
            f"calibrating needs at least {MIN_PEOPLE} people that the model has not trained on, "
            f"and {data} has {len(unseen)}. Give a folder of other people, or train on about 250, "
            "of whom enough are held out."
        )
    return [sample for crops in unseen[:MAX_PEOPLE] for sample in spread(crops, MAX_CROPS_EACH)]


def calibrated(
    engine: Engine, samples: list[Sample], advance: Advance
) -> tuple[Manifest, list[bool]]:
    """The manifest with a verdict, and that verdict on pairs of crops of one person."""
    manifest = engine.embedder.manifest
    crops = describe(engine.embedder, samples, advance)
    people, cameras = vars(labels_of(samples)).values()
    calibration = calibrate(crops.vectors, people, cameras)
    judge = Judge(Crowd(crops.vectors[:0]), calibration)
    rng, matched = np.random.default_rng(0), []
    for person in np.unique(people):
        own = rng.permutation(crops.vectors[people == person])
        matched += [judge.verdicts(a, b[None]).item() == Verdict.sure for a, b in pairwise(own)]
    return replace(manifest, calibration=asdict(calibration)), matched
