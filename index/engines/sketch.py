"""Each vector in a few dozen bytes, which FAISS scans far faster than the vectors.

A sketch is too rough to rank by, but good enough to say which rows deserve a full score. Unlike
an inverted file it looks at every row, so no filter can starve it.
"""

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.segments import only

DIRECTIONS = 192  # the main ones of the gallery's vectors; each pair of them takes 4 bits
TRAINING_ROWS = 4096


class Sketch:
    def __init__(self, sample: Floats) -> None:
        _, directions = np.linalg.eigh(sample.T @ sample)
        kept = min(DIRECTIONS, len(directions))
        # A random rotation gives each pair of numbers an equal share of the variance.
        rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(kept + kept % 2,) * 2))
        self._projection = (directions[:, -kept:] @ rotation[:kept]).astype(np.float32)
        size = len(rotation)
        self._codes = faiss.IndexPQFastScan(size, size // 2, 4, faiss.METRIC_INNER_PRODUCT)
        self._codes.pq.cp.min_points_per_centroid = 1  # or it prints advice
        self._codes.train(sample @ self._projection)

    def __len__(self) -> int:
        return int(self._codes.ntotal)

    def add(self, vectors: Floats) -> None:
        self._codes.add(vectors @ self._projection)

    def likeliest(self, vector: Floats, count: int, wanted: Mask) -> Keys:
        """The `count` wanted rows that seem nearest."""
        _, (rows,) = self._codes.search(vector[None] @ self._projection, count, params=only(wanted))
        return rows[rows >= 0]
