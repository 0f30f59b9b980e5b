"""Vectors of a made-up site, with known faults."""

import numpy as np

from index.adaptation.metric_learning import Labelled
from index.descriptors import Descriptors, unit
from tests.hash_model import HashEmbedder, noise

SIZE = 48


def site(people, nuisance, cast=0.0, crops=6, seed=0):
    """Six directions vary `nuisance` times as much within a person. Camera 0 adds `cast`."""
    rng = np.random.default_rng(seed)
    who, cameras = np.repeat(np.arange(people), crops), np.tile(np.arange(crops) % 3, people)
    errors = rng.normal(size=(len(who), SIZE)) * np.where(np.arange(SIZE) < 6, nuisance, 0.8)
    vectors = unit(rng.normal(size=(people, SIZE))[who] + errors)
    vectors = unit(vectors + cast * np.outer(cameras == 0, np.eye(SIZE)[-1]))
    return Labelled(
        Descriptors(vectors, np.empty((len(who), 0, 0), np.float32)), vectors, who, cameras
    )


class SiteEmbedder(HashEmbedder):
    """Sees picture n as crop n of a site with 100 people on three cameras."""

    def __init__(self, bundled, name="site"):
        super().__init__(bundled, name, SIZE)
        vectors = site(100, nuisance=3, cast=0.7, crops=3).raw
        self.known = {noise(n).tobytes(): vector for n, vector in enumerate(vectors)}
        self.embedded = 0

    def vector(self, pixels):
        self.embedded += 1
        known = self.known.get(pixels.tobytes())
        return super().vector(pixels) if known is None else known


def rank_1(crops, vectors):
    scores = vectors @ vectors.T
    scores[(crops.people[:, None] == crops.people) & (crops.views[:, None] == crops.views)] = -1
    return 100 * np.mean(crops.people[scores.argmax(axis=1)] == crops.people)
