"""What a camera adds to every vector, estimated with no labels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from index.descriptors import Floats

SAMPLE = 1024  # crops of a camera
MIN_VARIETY = 50  # people, as far as the crops' looks tell
SAME_LOOK = 0.4  # of the distance between strangers
CROWDING = 0.75  # a camera's cast brings strangers nearer; nearer than this, it is one person
REGULAR = 0.1  # a look that fills this share of a camera's crops is one person's, or a uniform
SLIGHT = 0.07  # an offset this much shorter than the vectors' spread isn't worth a correction


class CameraMean(NamedTuple):
    mean: Floats
    variety: float  # how many different people it is the mean of
    spread: float  # their mean squared distance from it


def camera_mean(vectors: Floats, stranger: float) -> CameraMean:
    """Crops that look alike share one vote, and a guard who is always in view gets none.

    `stranger` is the typical distance, 1 − cosine, between two people.
    """
    stranger = float(np.clip(typical_distance(vectors), CROWDING * stranger, stranger))
    alike = np.count_nonzero(1 - vectors @ vectors.T < SAME_LOOK * stranger, axis=1).clip(min=1)
    votes = (alike <= REGULAR * len(vectors)) / alike
    mean = (votes @ vectors / max(votes.sum(), 1)).astype(np.float32)
    return CameraMean(mean, float(votes.sum()), float(1 - mean @ mean))


def typical_distance(vectors: Floats) -> float:
    """Between strangers, even where most of the crops show one person."""
    return float(np.percentile(1 - vectors @ vectors.T, 90)) if len(vectors) else 1


def offsets(means: Mapping[str, CameraMean]) -> dict[str, Floats]:
    """How each camera differs from the rest, shrunk by as much as chance explains (James-Stein)."""
    varied = {name: each for name, each in means.items() if each.variety >= MIN_VARIETY}
    if len(varied) < 2:
        return {}
    centre, found = np.mean([each.mean for each in varied.values()], axis=0), {}
    for name, (mean, variety, spread) in varied.items():
        offset = mean - centre
        real = offset @ offset - spread / variety
        if real > SLIGHT**2 * spread:
            found[name] = offset * np.float32(real / (offset @ offset))
    return found
