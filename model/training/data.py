"""The data sets of one run: which crops train, and which validate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any, Self

from model.datasets.holdout import digest_of, hold_out, spread
from model.datasets.samples import DISTRACTOR, Sample, by_person
from model.errors import ModelError

SITE_PEOPLE = 500  # A validation site is cut to this many people, so that validating stays quick,
SITE_CROPS = 4  # and to this many crops of each person from each camera.

DataSets = Mapping[str, list[Sample]]  # by name


@dataclass(frozen=True)
class Splits:
    """The training crops and the validation crops of each data set, by the set's name."""

    training: DataSets
    validation: DataSets
    facts: dict[str, Any]  # what a checkpoint and a model file say of their data

    @classmethod
    def of(cls, sets: DataSets, held_out_share: float, sites: DataSets) -> Self:
        """Hold some people of each set out. All of `sites` only validate."""
        training, held_out = {}, {}
        for name, samples in sets.items():
            training[name], held_out[name] = hold_out(samples, held_out_share)
            if (people := len(by_person(training[name]))) < 2:
                raise ModelError(f"training needs crops of at least 2 people; {name} has {people}")
        facts = {
            "name": " + ".join(sets),
            "crops": sum(map(len, training.values())),
            "people": sum(len(by_person(samples)) for samples in training.values()),
            "held_out_people": sum(len(by_person(samples)) for samples in held_out.values()),
            "digest": digest_of(list(chain(*sets.values()))),
        }
        validation = {name: samples for name, samples in held_out.items() if samples}
        validation |= {name: _thinned(name, samples) for name, samples in sites.items()}
        return cls(training, validation, facts)

    def joined(self) -> list[Sample]:
        """All training crops, set after set. Person 7 of one set is not person 7 of another."""
        return [
            replace(sample, person=f"{number:04}/{sample.person}")
            for number, samples in enumerate(self.training.values())
            for sample in samples
        ]


def _thinned(name: str, site: list[Sample]) -> list[Sample]:
    people = [
        crops
        for person, crops in by_person(site).items()
        if person != DISTRACTOR and len({crop.view for crop in crops}) > 1
    ]
    if len(people) < 2:
        raise ModelError(f"{name} can't validate: it needs 2 people who are each on two cameras")
    return [
        crop
        for crops in people[:SITE_PEOPLE]
        for _, same_camera in groupby(sorted(crops, key=_camera), _camera)
        for crop in spread(list(same_camera), SITE_CROPS)
    ]


def _camera(sample: Sample) -> str:
    return sample.camera or ""
