"""Vectors of a made-up site, with known faults."""

import numpy as np

from index.adaptation.metric_learning import Labelled
from index.descriptors import Descriptors, unit

SIZE = 48


def site(people, nuisance, cast=0.0, crops=6, seed=0):
    """Six directions vary `nuisance` times as much within a person. Camera 0 adds `cast`."""
    rng = np.random.default_rng(seed)
    who, cameras = np.repeat(np.arange(people), crops), np.tile(np.arange(crops) % 3, people)
    noise = rng.normal(size=(len(who), SIZE)) * np.where(np.arange(SIZE) < 6, nuisance, 0.8)
    vectors = unit(rng.normal(size=(people, SIZE))[who] + noise)
    vectors = unit(vectors + cast * np.outer(cameras == 0, np.eye(SIZE)[-1]))
    return Labelled(Descriptors(vectors, np.empty((len(who), 0, 0), np.float32)), who, cameras)


def rank_1(crops, vectors):
    scores = vectors @ vectors.T
    scores[(crops.people[:, None] == crops.people) & (crops.views[:, None] == crops.views)] = -1
    return 100 * np.mean(crops.people[scores.argmax(axis=1)] == crops.people)
