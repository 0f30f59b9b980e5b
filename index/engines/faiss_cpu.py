"""Search on the CPU: exact in a small gallery, and through a sketch in a large one."""

import threading
import time
from typing import Self

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.engines.protocol import Entries
from index.engines.segments import SEGMENT_ROWS, SegmentedIndex, only
from index.engines.sketch import TRAINING_ROWS, Sketch

EXACT_ROWS = 50_000  # up to here, a sketch would save less time than it takes
CANDIDATES = 2000  # or four for each row that is asked for, if that is more
HEADROOM = 1.5  # of the 8-bit range, over the first vectors' largest number
STEP = 1024  # rows sketched at once, while searches wait
LOADING_SECONDS = 0.15  # a step of rows in this time is faster than any ingest


class CpuIndex(SegmentedIndex):
    """The sketch covers the rows up to some point, and the rest are all scored in full.

    So a thread can extend it, and train a new one each time the index has doubled, at its leisure.
    """

    engine = "faiss-cpu"

    def __init__(
        self, size: int, segment_rows: int = SEGMENT_ROWS, exact_rows: int = EXACT_ROWS
    ) -> None:
        super().__init__(size, segment_rows)
        self._exact_rows = exact_rows
        self._sketch: Sketch | None = None
        self._trained_at = 0  # rows; 0 again when they are renumbered
        self._sketcher: threading.Thread | None = None

    def empty(self) -> Self:
        return type(self)(self._size, self._segment_rows, self._exact_rows)

    def add(self, entries: Entries) -> None:
        super().add(entries)
        self._wake_sketcher()

    def remove(self, keys: Keys) -> None:
        super().remove(keys)
        self._wake_sketcher()

    def settle(self) -> None:
        """Wait for the work in the background."""
        if sketcher := self._sketcher:
            sketcher.join()

    def _new_segment(self) -> faiss.Index:
        """In fp16 while the index is small. Then in 8 bits, which moves a cosine by about 0.001."""
        small = len(self._segments) * self._segment_rows <= self._exact_rows
        kind = faiss.ScalarQuantizer.QT_fp16 if small else faiss.ScalarQuantizer.QT_8bit_uniform
        segment = faiss.IndexScalarQuantizer(self._size, kind, faiss.METRIC_INNER_PRODUCT)
        if not small:
            first = self._segments[0].reconstruct_n(0, min(STEP, self._segment_rows))
            reach = min(HEADROOM * np.abs(first).max(), 1)
            segment.train(np.outer([-reach, reach], np.ones(self._size)))
        return segment

    def _candidates(self, vector: Floats, count: int, passing: Mask) -> Mask:
        if self._sketch and np.count_nonzero(passing) > self._exact_rows:
            sketched = passing[: len(self._sketch)]
            likeliest = self._sketch.likeliest(vector, max(CANDIDATES, 4 * count), sketched)
            sketched[:] = False
            sketched[likeliest] = True
        return passing

    def _search(
        self, segment: faiss.Index, vector: Floats, count: int, wanted: Mask
    ) -> tuple[Floats, Keys]:
        (scores,), (rows,) = segment.search(vector[None], count, params=only(wanted))
        return scores[rows >= 0], rows[rows >= 0]

    def _compact(self) -> None:
        super()._compact()
        self._sketch, self._trained_at = None, 0

    def _wake_sketcher(self) -> None:
        with self._held():
            if not self._sketcher and (self._outgrown() or self._next_rows(self._sketch)):
                self._sketcher = threading.Thread(target=self._keep_sketch, name="sketcher")
                self._sketcher.start()

    def _keep_sketch(self) -> None:
        seen = 0
        while len(self._rows) > seen + STEP:  # it would only slow the loading of a gallery
            seen = len(self._rows)
            time.sleep(LOADING_SECONDS)
        while threading.main_thread().is_alive():
            with self._held():
                if outgrown := self._outgrown():
                    sample = self._vectors(self._rows.spread(TRAINING_ROWS))
                    self._trained_at = len(self._rows)
                elif self._sketch is not None and (rows := self._next_rows(self._sketch)):
                    self._sketch.add(self._vectors(np.array(rows)))
                else:
                    self._sketcher = None
                    return
            if outgrown:
                self._replace_sketch(Sketch(sample))

    def _replace_sketch(self, fresh: Sketch) -> None:
        """The old one serves until this one has caught up."""
        while threading.main_thread().is_alive():
            with self._held():
                if not self._trained_at:
                    return
                if not (rows := self._next_rows(fresh)):
                    self._sketch = fresh
                    return
                vectors = self._vectors(np.array(rows))
            fresh.add(vectors)

    def _outgrown(self) -> bool:
        return len(self) > self._exact_rows and len(self._rows) >= 2 * self._trained_at

    def _next_rows(self, sketch: Sketch | None) -> range:
        """A whole step of rows that the sketch lacks, or none."""
        if sketch is None or len(sketch) + STEP > len(self._rows):
            return range(0)
        return range(len(sketch), len(sketch) + STEP)
