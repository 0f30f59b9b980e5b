"""Adapting to a site with no labels.

Each camera adds something of its own to every vector, and a site's crops vary most in a few
directions, such as those of its light and backgrounds, that say little of who is shown. So each
camera's mean is taken off, and those directions are damped.
"""

import numpy as np

from index.adaptation.site_transform import Metric, SiteTransform
from index.descriptors import Floats
from index.looks import Rows

CAMERA_PEOPLE = 25  # A camera's mean is estimated once it has seen this many people.
STRENGTH = 2  # s, where a direction of variance λ is divided by √(1 + s·λ / mean λ)
# It grows from nothing over this range of people. Among fewer, the main directions are those that
# tell single people apart.
STRENGTH_PEOPLE = 250, 550
DIRECTIONS = 128  # The others hold too little variance to be worth damping.


def whiten(sample: Rows) -> SiteTransform:
    """One camera alone can't show what differs between cameras, so it gets no transform."""
    vectors, cameras = sample.raw, sample.cameras
    names, counts = np.unique(cameras[cameras != ""], return_counts=True)
    own = {str(name): vectors[cameras == name] for name in names[counts >= CAMERA_PEOPLE]}
    if len(own) < 2:
        return SiteTransform()
    middle = np.mean([looks.mean(axis=0) for looks in own.values()], axis=0)
    corrected = SiteTransform({name: _offset(looks, middle) for name, looks in own.items()})
    vectors = corrected.vectors(vectors, [name or None for name in cameras.tolist()])

    centre = vectors.mean(axis=0)
    variances, directions = np.linalg.eigh((vectors - centre).T @ (vectors - centre))
    strength = float(np.interp(sample.first.sum(), STRENGTH_PEOPLE, (0, STRENGTH)))
    gains = (1 + strength * variances.clip(min=0) / variances.mean()) ** -0.5
    rest = gains[max(len(gains) - DIRECTIONS - 1, 0)]
    metric = Metric(centre, directions[:, -DIRECTIONS:].copy(), gains[-DIRECTIONS:] / rest)
    return SiteTransform(corrected.offsets, metric)


def _offset(looks: Floats, middle: Floats) -> Floats:
    """How a camera differs from the middle, shrunk by as much as chance explains (James-Stein)."""
    offset = looks.mean(axis=0) - middle
    chance = looks.var(axis=0).sum() / len(looks)
    return offset * np.float32(max(1 - chance / max(offset @ offset, 1e-12), 0))
