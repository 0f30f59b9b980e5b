import threading

import numpy as np
import pytest

from model.runtime.embedder import Outputs
from service.inference.batcher import Batcher


class Gated:
    """Describes a one-pixel crop by its value, once the gate opens."""

    batch_size = 4
    streams = 1

    def __init__(self):
        self.batches, self.started, self.gate = [], threading.Semaphore(0), threading.Event()

    def embed(self, pixels):
        self.batches.append(pixels.tolist())
        self.started.release()
        self.gate.wait(60)
        if 13 in pixels:
            raise RuntimeError("unlucky")
        return Outputs(pixels, pixels, pixels)


def test_waiting_work_shares_a_batch_and_queries_go_first():
    embedder = Gated()
    batcher = Batcher(embedder)
    batcher.submit(np.array([1]), urgent=False)
    assert embedder.started.acquire(timeout=60)
    batcher.submit(np.arange(2, 7), urgent=False)
    (last,) = batcher.submit(np.array([7, 8]), urgent=False)
    batcher.submit(np.array([9]), urgent=True)
    assert embedder.started.acquire(timeout=60)  # though the only stream is taken
    embedder.gate.set()
    batcher.close()
    assert embedder.batches == [[1], [9], [2, 3, 4, 5], [6, 7, 8]]
    assert last.result().vectors.tolist() == [7, 8]


def test_a_failed_batch_does_not_stop_the_next():
    embedder = Gated()
    embedder.gate.set()
    batcher = Batcher(embedder)
    with pytest.raises(RuntimeError, match="unlucky"):
        batcher.embed(np.array([13]), urgent=True)
    assert batcher.embed(np.arange(9), urgent=False).vectors.tolist() == list(range(9))
    batcher.close()
