"""What a site changes about the model's vectors before they are compared."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from index.descriptors import Descriptors, Floats, unit
from index.scoring.verdict import Calibration


@dataclass(frozen=True)
class Metric:
    """A linear map that stretches some directions and leaves the rest as they are."""

    centre: Floats  # (D,)
    directions: Floats  # (D, K), at right angles
    gains: Floats  # (K,)

    def apply(self, vectors: Floats) -> Floats:
        centred = vectors - self.centre
        return unit(centred + centred @ self.directions * (self.gains - 1) @ self.directions.T)


@dataclass(frozen=True)
class Learned:
    """A metric, and the settings of a search that go with it."""

    metric: Metric
    stripe_share: float
    calibration: Calibration


@dataclass(frozen=True)
class SiteTransform:
    offsets: Mapping[str, Floats] = field(default_factory=dict)  # by camera
    learned: Learned | None = None

    def vectors(self, vectors: Floats, cameras: Sequence[str | None]) -> Floats:
        """A picture from no known camera is taken to be from the one that it most looks like."""
        if self.offsets and len(vectors):
            table = np.stack([np.zeros_like(vectors[0]), *self.offsets.values()])
            places = {name: place for place, name in enumerate(self.offsets, start=1)}
            rows = np.array([-1 if name is None else places.get(name, 0) for name in cameras])
            fits = vectors[rows < 0] @ table.T - np.square(table).sum(axis=1) / 2
            rows[rows < 0] = fits.argmax(axis=1)
            vectors = unit(vectors - table[rows])
        return self.learned.metric.apply(vectors) if self.learned else vectors

    def digest(self, model: str = "") -> str:
        """The same for lenses that give the same vectors."""
        metric = vars(self.learned.metric).values() if self.learned else ()
        digest = hashlib.sha256(repr((model, list(self.offsets))).encode())
        for array in (*self.offsets.values(), *metric):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def apply(self, described: Descriptors, cameras: Sequence[str | None]) -> Descriptors:
        return Descriptors(self.vectors(described.vectors, cameras), described.stripes)
