"""HOG3D (Kläser, Marszałek and Schmid, 2008): histograms of gradients in space and time."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

GOLDEN = (1 + 5**0.5) / 2
CELLS = (2, 10, 3)  # in time, down and across


def _face_normals() -> NDArray[np.float64]:
    """(20, 3): an icosahedron's, which are a dodecahedron's corners."""
    signs = np.array(list(product((1, -1), repeat=3)))
    edge = signs[:4] * (0, 1 / GOLDEN, GOLDEN)
    return np.concatenate([signs, *(np.roll(edge, turn, axis=1) for turn in range(3))]) / 3**0.5


NORMALS = _face_normals()
NEIGHBOURS = 5**0.5 / 3  # the cosine between two faces that touch


def quantise(gradients: NDArray[np.float64]) -> NDArray[np.float64]:
    """(..., 3) → (..., 20). A gradient along a face's normal votes for that face alone."""
    lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    votes = (gradients @ NORMALS.T - NEIGHBOURS * lengths).clip(min=0)
    return lengths * votes / np.linalg.norm(votes, axis=-1, keepdims=True).clip(min=1e-12)


def hog3d(frames: NDArray[np.float64]) -> NDArray[np.float64]:
    """(T, H, W) grey → (*CELLS, 20), of gradients as (time, down, across). Cells have length 1."""
    if len(frames) == 1:
        frames = frames.repeat(2, axis=0)  # a still has no gradient in time
    sums = np.zeros((*CELLS, len(NORMALS)))
    starts = [np.arange(CELLS[axis]) * frames.shape[axis] // CELLS[axis] for axis in (1, 2)]
    for number, gradients in enumerate(np.moveaxis(np.array(np.gradient(frames)), 0, -1)):
        rows = np.add.reduceat(quantise(gradients), starts[0], axis=0)
        sums[number * CELLS[0] // len(frames)] += np.add.reduceat(rows, starts[1], axis=1)
    return sums / np.linalg.norm(sums, axis=-1, keepdims=True).clip(min=1e-12)
