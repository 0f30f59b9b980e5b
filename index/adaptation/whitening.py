"""Adapting to a site with no labels.

Each camera adds something of its own to every vector, and a site's crops vary most in a few
directions, such as those of its light and backgrounds, that say little of who is shown. So each
camera's mean is taken off, and those directions are damped.
"""

import numpy as np
from numpy.typing import NDArray

from index.adaptation.site_transform import Metric, SiteTransform
from index.descriptors import Floats

CAMERA_PEOPLE = 25  # A camera's mean is estimated once it has seen this many people.
STRENGTH = 1.5  # s, where a direction of variance λ is divided by √(1 + s·λ / mean λ)
FULL_STRENGTH_LOOKS = 600  # With fewer, the main directions are partly those of single people.
DIRECTIONS = 128  # The others hold too little variance to be worth damping.


def whiten(vectors: Floats, cameras: NDArray[np.str_]) -> SiteTransform:
    """Fit on (N, D) looks, each with its camera's name, or an empty one if it has no camera.

    One camera alone can't show what differs between cameras, so it gets no transform.
    """
    names, counts = np.unique(cameras[cameras != ""], return_counts=True)
    own = {str(name): vectors[cameras == name] for name in names[counts >= CAMERA_PEOPLE]}
    if len(own) < 2:
        return SiteTransform()
    middle = np.mean([looks.mean(axis=0) for looks in own.values()], axis=0)
    corrected = SiteTransform({name: _offset(looks, middle) for name, looks in own.items()})
    vectors = corrected.vectors(vectors, [name or None for name in cameras.tolist()])

    centre = vectors.mean(axis=0)
    variances, directions = np.linalg.eigh((vectors - centre).T @ (vectors - centre))
    strength = STRENGTH * min(1, len(vectors) / FULL_STRENGTH_LOOKS) ** 2
    gains = (1 + strength * variances.clip(min=0) / variances.mean()) ** -0.5
    rest = gains[max(len(gains) - DIRECTIONS - 1, 0)]
    metric = Metric(centre, directions[:, -DIRECTIONS:].copy(), gains[-DIRECTIONS:] / rest)
    return SiteTransform(corrected.offsets, metric)


def _offset(looks: Floats, middle: Floats) -> Floats:
    """How a camera differs from the middle, shrunk by as much as chance explains (James-Stein)."""
    offset = looks.mean(axis=0) - middle
    chance = looks.var(axis=0).sum() / len(looks)
    return offset * np.float32(max(1 - chance / max(offset @ offset, 1e-12), 0))
