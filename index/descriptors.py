"""What the network says of a crop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Descriptors:
    vectors: Floats  # (N, D), unit length: these find a shortlist
    stripes: Floats  # (N, S, C), each of unit length: these rescore it

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | Keys | Mask) -> Self:
        return type(self)(self.vectors[rows], self.stripes[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        vectors = np.concatenate([part.vectors for part in parts])
        return cls(vectors, np.concatenate([part.stripes for part in parts]))

    def finite(self) -> Mask:
        vectors = np.isfinite(self.vectors).all(axis=1)
        return np.asarray(vectors & np.isfinite(self.stripes).all(axis=(1, 2)))

    def combined(self) -> Self:
        """Several pictures of one person as one descriptor: their mean direction."""
        return type(self)(
            unit(self.vectors.mean(axis=0))[None], unit(self.stripes.mean(axis=0))[None]
        )


def as_keys(numbers: Sequence[int]) -> Keys:
    return np.array(numbers, np.int64)


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
