"""Exact search on the CPU, over vectors kept as fp16."""

import threading

import faiss
import numpy as np

from index.descriptors import Floats, Keys, Mask
from index.protocol import Entries, Filter
from index.rows import Rows


class CpuIndex:
    engine = "faiss-cpu"

    def __init__(self, size: int) -> None:
        self._vectors = faiss.IndexScalarQuantizer(
            size, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        self._rows = Rows()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return int(np.count_nonzero(self._rows.alive))

    def add(self, entries: Entries) -> None:
        with self._lock:
            self._vectors.add(entries.vectors)
            self._rows.append(entries)

    def remove(self, keys: Keys) -> None:
        with self._lock:
            self._rows.bury(keys)
            if self._rows.mostly_buried():
                self._vectors.remove_ids(_selector(~self._rows.alive))
                self._rows.compact()

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        with self._lock:
            selector = _selector(self._rows.passing(where))
            parameters = faiss.SearchParameters(sel=selector)
            _, (found,) = self._vectors.search(vector[None], count, params=parameters)
            keys: Keys = self._rows.keys[found[found >= 0]]
            return keys

    def sample(self, count: int) -> Floats:
        with self._lock:
            return self._vectors.reconstruct_batch(self._rows.spread(count))


def _selector(mask: Mask) -> faiss.IDSelector:
    return faiss.IDSelectorBitmap(np.packbits(mask, bitorder="little"))
