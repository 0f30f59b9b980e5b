"""Each vector in 32 bytes, which FAISS's fast scan reads far faster than the vectors.

The codes are too rough to rank by, but good enough to say which rows deserve a full score. They
are kept twice: in lists of like vectors, and by camera, as a filter leaves few rows in any list.
"""

from collections.abc import Iterable

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.segments import bitmap

DIRECTIONS = 256  # the main ones of the gallery's vectors; each four of them take 4 bits
ROWS_A_LIST = 24  # of the sample that the lists are found from
INNER_PRODUCT = faiss.METRIC_INNER_PRODUCT


def lists_for(rows: int) -> int:
    return max(1, round(rows**0.5))


class InvertedFile:
    def __init__(self, sample: Floats, lists: int) -> None:
        _, directions = np.linalg.eigh(sample.T @ sample)
        kept = min(DIRECTIONS, len(directions))
        size = -(-kept // 8) * 8
        # A random rotation gives each group of numbers an equal share of the variance.
        rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))
        self._projection = (directions[:, -kept:] @ rotation[:kept]).astype(np.float32)
        groups = size // 4 if kept == DIRECTIONS else size // 2
        self._lists = faiss.IndexIVFPQFastScan(
            faiss.IndexFlatIP(size), size, lists, groups, 4, INNER_PRODUCT
        )
        self._lists.by_residual, self._lists.cp.spherical, self._lists.cp.niter = False, True, 8
        for clustering in (self._lists.cp, self._lists.pq.cp):
            clustering.min_points_per_centroid = 1  # or it prints advice
        self._lists.train(sample @ self._projection)
        self._cameras: dict[int, faiss.Index] = {}

    def __len__(self) -> int:
        return int(self._lists.ntotal)

    def add(self, vectors: Floats, cameras: Keys) -> None:
        projected, first = vectors @ self._projection, len(self)
        self._lists.add(projected)
        for camera in np.unique(cameras).tolist():
            if camera not in self._cameras:
                self._cameras[camera] = faiss.IndexIDMap(self._flat_codes())
            rows = np.flatnonzero(cameras == camera)
            self._cameras[camera].add_with_ids(projected[rows], first + rows)

    def in_lists(self, vector: Floats, count: int, share: float, wanted: Mask | None) -> Keys:
        """The `count` rows that seem nearest, within this share of the lists."""
        probes = int(np.clip(np.ceil(share * self._lists.nlist), 1, self._lists.nlist))
        options = faiss.SearchParametersIVF(nprobe=probes, **bitmap(wanted))
        _, (rows,) = self._lists.search(vector[None] @ self._projection, count, params=options)
        return rows[rows >= 0]

    def on_cameras(
        self, vector: Floats, count: int, cameras: Iterable[int], wanted: Mask | None
    ) -> Keys:
        """The `count` rows that seem nearest, among all of these cameras' rows."""
        query, options = vector[None] @ self._projection, faiss.SearchParameters(**bitmap(wanted))
        own = [self._cameras[camera] for camera in cameras if camera in self._cameras]
        if not own:
            return np.empty(0, np.int64)
        found = [codes.search(query, count, params=options) for codes in own]
        (scores,), (rows,) = (np.hstack(part) for part in zip(*found, strict=True))
        rows = rows[np.argsort(-scores)[:count]]
        return rows[rows >= 0]

    def _flat_codes(self) -> faiss.Index:
        quantizer = self._lists.pq
        codes = faiss.IndexPQFastScan(quantizer.d, quantizer.M, 4, INNER_PRODUCT)
        codes.pq, codes.is_trained = quantizer, True
        return codes
