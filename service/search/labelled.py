"""Which of the gallery's labelled crops a metric learns from."""

import random
from collections.abc import Collection, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from index.adaptation.metric_learning import MIN_PEOPLE
from model.datasets.holdout import FINGERPRINT_LENGTH, fingerprint
from service.domain.errors import RefusalError
from service.store.crops import Crops

MAX_CROPS = 6000
MAX_PEOPLE = 1500
MAX_CROPS_EACH = 24


class Pick(NamedTuple):
    person: int
    view: int


def trained_on(crops: Crops, rows: Sequence[Any], fingerprints: Collection[str]) -> set[str]:
    """The labels of those whom a model was trained on, known by their pixels or their files."""
    if not (known := set(fingerprints)):
        return set()
    labels = {row.key: row.label_key for row in rows}
    by_pixels = {row.label_key for row in rows if row.digest.hex()[:FINGERPRINT_LENGTH] in known}
    pictures = crops.pictures([key for key, label in labels.items() if label not in by_pixels])
    return by_pixels | {labels[key] for key, image in pictures if fingerprint(image.data) in known}


def pick_labelled(rows: Sequence[Any], left_out: Collection[str] = ()) -> dict[int, Pick]:
    """By key, a sample that takes each person's views in turn.

    A view is a camera, or a track where there is no camera.
    """
    everyone: dict[str, dict[object, list[int]]] = {}
    for key, label, camera, track, *_ in rows:
        if label not in left_out:
            everyone.setdefault(label, {}).setdefault(camera or track, []).append(key)
    usable = [views for _, views in sorted(everyone.items()) if len(views) > 1]
    if len(usable) < MIN_PEOPLE:
        trained = f", besides {len(left_out)} whom the model was trained on" * bool(left_out)
        raise RefusalError(
            f"adapting needs {MIN_PEOPLE} people who are each labelled on two cameras or more. "
            f"The gallery has {len(usable)}, and {len(everyone) - len(usable)} on one camera "
            f"only{trained}: label {MIN_PEOPLE - len(usable)} more."
        )
    rng, picks = random.Random(0), dict[int, Pick]()
    usable = rng.sample(usable, min(len(usable), MAX_PEOPLE))
    for person, views in enumerate(usable):
        columns = [
            [(key, Pick(person, view)) for key in rng.sample(keys, len(keys))]
            for view, keys in enumerate(views.values())
        ]
        in_turn = filter(None, chain(*zip_longest(*rng.sample(columns, len(columns)))))
        picks |= dict(islice(in_turn, min(MAX_CROPS_EACH, MAX_CROPS // len(usable))))
    return picks
