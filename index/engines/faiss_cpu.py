"""Search on the CPU: exact in a small gallery, and through an inverted file in a large one."""

import threading
import time
from collections.abc import Callable
from typing import Self

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.inverted_file import ROWS_A_LIST, InvertedFile, lists_for
from index.engines.protocol import Entries, Filter
from index.engines.segments import SEGMENT_ROWS, SegmentedIndex, best_of, bitmap

EXACT_ROWS = 50_000  # up to here, an inverted file would save less time than it takes
FEW_SHARE = 0.4  # of those: if a filter leaves no more rows, they are all scored
LATER_SEGMENTS = 16  # times the first one's size
HEADROOM = 1.5  # of the 8-bit range, over the first vectors' largest number
CANDIDATES = 600  # that get a full score, or three for each row that is asked for if that is more
NEAR_ROWS, FAR_ROWS = 40_000, 2_500_000  # whose codes the first scan reads, and the second
CLUSTER, CLUSTER_RATIO = (10, 200), 0.7  # see `_is_cluster`
MOST_CAMERAS = 8  # of a filter, whose own codes are scanned
GATHERED = 2048  # rows scored at once, which fit a core's cache
FP16 = faiss.ScalarQuantizer.QT_fp16
STEP = 1024  # rows coded at once, while searches wait
LOADING_SECONDS = 0.15  # a step of rows in this time is faster than any ingest

Scan = Callable[[int, Mask | None], Keys]  # gives so many likely rows, among the wanted or all


class CpuIndex(SegmentedIndex):
    """The inverted file covers the rows up to some point, and the rest are all scored in full.

    So a thread can extend it, and train a new one each time the index has doubled, at its leisure.
    """

    engine = "faiss-cpu"

    def __init__(
        self, size: int, segment_rows: int = SEGMENT_ROWS, exact_rows: int = EXACT_ROWS
    ) -> None:
        super().__init__(size, segment_rows)
        self._exact_rows = exact_rows
        self._scratch = faiss.IndexScalarQuantizer(size, FP16, faiss.METRIC_INNER_PRODUCT)
        self._scratch.codes.resize(GATHERED * self._scratch.code_size)
        self._file: InvertedFile | None = None
        self._trained_at = 0  # rows; 0 again when they are renumbered
        self._coder: threading.Thread | None = None

    def empty(self) -> Self:
        return type(self)(self._size, self._segment_rows, self._exact_rows)

    def add(self, entries: Entries) -> None:
        super().add(entries)
        self._wake_coder()

    def remove(self, keys: Keys) -> None:
        super().remove(keys)
        self._wake_coder()

    def settle(self) -> None:
        """Wait for the work in the background."""
        if coder := self._coder:
            coder.join()

    def _new_segment(self) -> tuple[faiss.Index, int]:
        """In fp16 while the index is small. Then in 8 bits, which moves a cosine by about 0.001."""
        later = self._bounds[-1] > self._exact_rows
        kind = faiss.ScalarQuantizer.QT_8bit_uniform if later else FP16
        segment = faiss.IndexScalarQuantizer(self._size, kind, faiss.METRIC_INNER_PRODUCT)
        if later:
            first = self._segments[0].reconstruct_n(0, min(STEP, self._segment_rows))
            reach = min(HEADROOM * np.abs(first).max(), 1) or 1
            segment.train(np.outer([-reach, reach], np.ones(self._size)))
        return segment, self._segment_rows * (LATER_SEGMENTS if later else 1)

    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, wanted: Mask
    ) -> tuple[Floats, Keys]:
        options = faiss.SearchParameters(**bitmap(None if wanted.all() else wanted))
        (scores,), (rows,) = segment.search(vector[None], count, params=options)
        return scores[rows >= 0], rows[rows >= 0]

    def _nearest_rows(self, vector: Floats, count: int, where: Filter) -> Keys:
        total = len(self._rows)
        if total <= self._exact_rows:
            return super()._nearest_rows(vector, count, where)
        share = self._rows.share(where)
        if share * total > FEW_SHARE * self._exact_rows:
            if not self._file:
                return super()._nearest_rows(vector, count, where)
            if (rows := self._through(self._file, vector, count, where, share)) is not None:
                return rows
        return self._scored(vector, count, self._rows.selected(where))[1]

    def _through(
        self, file: InvertedFile, vector: Floats, count: int, where: Filter, share: float
    ) -> Keys | None:
        """None where it is better to score every row that passes."""
        total, candidates = len(self._rows), max(CANDIDATES, 3 * count)
        uncoded = len(file) + np.flatnonzero(self._rows.passing(where, slice(len(file), None)))

        def best(scan: Scan, passing: float) -> tuple[Floats, Keys]:
            if passing >= 0.25:  # A mask takes longer to make than a few more rows to weed out.
                rows = scan(round(candidates / passing), None)
                rows = rows[self._rows.passing(where, rows)]
            else:
                (mask := np.zeros(total, bool))[self._rows.selected(where)] = True
                rows = scan(candidates, mask)
            return self._scored(vector, max(count, CLUSTER[1]), np.append(np.sort(rows), uncoded))

        if 0 < len(where.cameras) <= MOST_CAMERAS:
            cameras = self._rows.camera_numbers(where.cameras)
            within = share / self._rows.share(Filter(where.cameras))
            _, rows = best(lambda n, mask: file.on_cameras(vector, n, cameras, mask), within)
            return rows[:count] if len(rows) >= count else None
        near = max(NEAR_ROWS, 40 * candidates) / total
        scores, rows = best(lambda n, mask: file.in_lists(vector, n, near, mask), share)
        if len(rows) < count or not _is_cluster(scores):
            if share < 1 / 16:  # Their vectors are then fewer bytes than everyone's codes.
                return None
            far = FAR_ROWS / (share * total)
            _, rows = best(lambda n, mask: file.in_lists(vector, n, far, mask), share)
        return rows[:count] if len(rows) >= count else None

    def _scored(self, vector: Floats, count: int, rows: Keys) -> tuple[Floats, Keys]:
        """The best of some rows, which are in order."""
        found, parts = [], np.split(rows, np.searchsorted(rows, self._bounds[1:-1]))
        for segment, start, own in zip(self._segments, self._bounds, parts, strict=False):
            for first in range(0, len(own), GATHERED):
                some = own[first : first + GATHERED]
                scratch = self._gathered(segment, some - start)
                (scores,), (best,) = scratch.search(vector[None], min(count, len(some)))
                found.append((scores, some[best]))
        return best_of(found, count)

    def _gathered(self, segment: faiss.Index, rows: Keys) -> faiss.Index:
        """An index of just these rows. FAISS's own selectors take time for every row they skip."""
        scratch = self._scratch
        scratch.sq, scratch.code_size, scratch.ntotal = segment.sq, segment.code_size, len(rows)
        np.take(_codes(segment), rows, axis=0, out=_codes(scratch), mode="clip")
        return scratch

    def _compact(self) -> None:
        super()._compact()
        self._file, self._trained_at = None, 0

    def _wake_coder(self) -> None:
        with self._held():
            if not self._coder and (self._outgrown() or len(self._next_rows(self._file))):
                self._coder = threading.Thread(target=self._keep_coded, name="index coder")
                self._coder.start()

    def _keep_coded(self) -> None:
        seen = 0
        while len(self._rows) > seen + STEP:  # it would only slow the loading of a gallery
            seen = len(self._rows)
            time.sleep(LOADING_SECONDS)
        while threading.main_thread().is_alive():
            with self._held():
                if outgrown := self._outgrown():
                    lists, self._trained_at = lists_for(len(self)), len(self._rows)
                    sample = self._vectors(self._rows.spread(max(ROWS_A_LIST * lists, 4096)))
                elif self._file is not None and len(rows := self._next_rows(self._file)):
                    self._file.add(self._vectors(rows), self._rows.groups("camera")[rows])
                else:
                    self._coder = None
                    return
            if outgrown:
                self._replace_file(InvertedFile(sample, lists))

    def _replace_file(self, fresh: InvertedFile) -> None:
        """The old one serves until this one has caught up."""
        while threading.main_thread().is_alive():
            with self._held():
                if not self._trained_at:
                    return
                if not len(rows := self._next_rows(fresh)):
                    self._file = fresh
                    return
                vectors, cameras = self._vectors(rows), self._rows.groups("camera")[rows]
            fresh.add(vectors, cameras)

    def _outgrown(self) -> bool:
        return len(self) > self._exact_rows and len(self._rows) >= 2 * self._trained_at

    def _next_rows(self, file: InvertedFile | None) -> Keys:
        """A whole step of rows that the inverted file lacks, or none."""
        if file is None or len(file) + STEP > len(self._rows):
            return np.arange(0)
        return np.arange(len(file), len(file) + STEP)


def _codes(index: faiss.Index) -> np.ndarray:
    """A view of its bytes, with a row for each vector."""
    flat = faiss.rev_swig_ptr(index.codes.data(), index.ntotal * index.code_size)
    return flat.reshape(index.ntotal, index.code_size)


def _is_cluster(scores: Floats) -> bool:
    """Whether the best few are far nearer than the rest, as one person's crops are.

    Those lie in the few nearest lists. A stranger's nearest crops are scattered over all of them.
    """
    if len(scores) < CLUSTER[1]:
        return False
    near, far = (1 - scores[rank - 1] for rank in CLUSTER)
    return bool(near < CLUSTER_RATIO * far)
