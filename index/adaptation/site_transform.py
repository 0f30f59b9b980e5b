"""What a site changes about the model's vectors before they are compared."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from index.descriptors import Descriptors, Floats, unit


@dataclass(frozen=True)
class Metric:
    """A linear map that stretches some directions and leaves the rest as they are."""

    centre: Floats  # (D,)
    directions: Floats  # (D, K), at right angles
    gains: Floats  # (K,)

    def apply(self, vectors: Floats) -> Floats:
        centred = vectors - self.centre
        centred += centred @ self.directions * (self.gains - 1) @ self.directions.T
        return unit(centred)

    def then(self, other: Self) -> Self:
        """One map that gives the cosines of both in turn. The other's centre must be zero."""
        matrix = self._matrix() @ other._matrix()
        directions, gains, _ = np.linalg.svd(matrix)
        return type(self)(self.centre, directions, gains)

    def _matrix(self) -> Floats:
        stretch = self.directions * (self.gains - 1) @ self.directions.T
        return np.eye(len(stretch), dtype=np.float32) + stretch


@dataclass(frozen=True)
class SiteTransform:
    """Takes each camera's offset off its vectors, and then applies the site's metric."""

    offsets: Mapping[str, Floats] = field(default_factory=dict)  # by camera
    metric: Metric | None = None
    stripe_share: float | None = None  # in place of the model's

    def apply(self, described: Descriptors, cameras: Sequence[str | None]) -> Descriptors:
        return Descriptors(self.vectors(described.vectors, cameras), described.stripes)

    def vectors(self, vectors: Floats, cameras: Sequence[str | None]) -> Floats:
        """A zero vector, which stands for a picture that shows nobody, stays zero."""
        if not (len(vectors) and (self.offsets or self.metric)):
            return vectors
        shown = vectors.any(axis=1, keepdims=True)
        if self.offsets:
            vectors = unit(vectors - self._table[self._rows(vectors, cameras)])
        return shown * (self.metric.apply(vectors) if self.metric else vectors)

    def direction(self, direction: Floats) -> Floats:
        """The direction after the transform that orders vectors about as this one did before it."""
        if not (metric := self.metric):
            return direction
        undone = 1 / metric.gains.clip(min=0.1 * metric.gains.max()) - 1
        return np.asarray(direction + direction @ metric.directions * undone @ metric.directions.T)

    def digest(self, model: str = "") -> str:
        """The same for transforms that give the same vectors and scores."""
        digest = hashlib.sha256(repr((model, list(self.offsets), self.stripe_share)).encode())
        for array in (*self.offsets.values(), *(vars(self.metric).values() if self.metric else ())):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def _table(self) -> Floats:
        offsets = np.stack([*self.offsets.values()])
        return np.concatenate([np.zeros_like(offsets[:1]), offsets])

    def _rows(self, vectors: Floats, cameras: Sequence[str | None]) -> np.ndarray:
        """A picture with no camera is taken to be from the camera that it most looks like."""
        places = {name: place for place, name in enumerate(self.offsets, start=1)}
        rows = np.array([-1 if name is None else places.get(name, 0) for name in cameras])
        fits = vectors[rows < 0] @ self._table.T - np.square(self._table).sum(axis=1) / 2
        rows[rows < 0] = fits.argmax(axis=1)
        return rows
