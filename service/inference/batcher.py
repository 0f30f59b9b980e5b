"""The threads that run the network, on whatever is waiting."""

import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from model.runtime.embedder import Embedder, Outputs, in_batches
from model.runtime.resizing import Pixels


class Piece(NamedTuple):
    pixels: Pixels  # at most one batch
    result: Future[Outputs]


class Batcher:
    """Never waits for a batch to fill. Urgent work goes first, in batches of its own.

    Bulk work starts only on a free stream. One thread more than there are streams lets urgent work
    start at once, beside the batches in hand.
    """

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._urgent: deque[Piece] = deque()
        self._bulk: deque[Piece] = deque()
        self._changed = threading.Condition()
        self._running = 0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, name="batcher", daemon=True)
            for _ in range(embedder.streams + 1)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, pixels: Pixels, urgent: bool) -> list[Future[Outputs]]:
        """One future for each batch-sized piece of `pixels`, in order."""
        pieces = [Piece(part, Future()) for part in in_batches(pixels, self._embedder.batch_size)]
        with self._changed:
            if self._closed:
                raise RuntimeError("the batcher is closed")
            (self._urgent if urgent else self._bulk).extend(pieces)
            self._changed.notify(len(pieces))
        return [piece.result for piece in pieces]

    def embed(self, pixels: Pixels, urgent: bool) -> Outputs:
        return gathered(self.submit(pixels, urgent))

    def close(self) -> None:
        """Finish what is waiting, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while pieces := self._next_batch():
            try:
                batch = np.concatenate([piece.pixels for piece in pieces])
                rest = self._embedder.embed(batch)
                for pixels, result in pieces:
                    result.set_result(Outputs(*(part[: len(pixels)] for part in rest)))
                    rest = Outputs(*(part[len(pixels) :] for part in rest))
            except Exception as error:
                for piece in pieces:
                    piece.result.set_exception(error)
            with self._changed:
                self._running -= 1

    def _next_batch(self) -> list[Piece]:
        with self._changed:
            self._changed.wait_for(lambda: self._startable() or self._closed)
            queue = self._startable()
            pieces, room = [], self._embedder.batch_size
            while queue and len(queue[0].pixels) <= room:
                room -= len(queue[0].pixels)
                pieces.append(queue.popleft())
            self._running += bool(pieces)
            return pieces

    def _startable(self) -> deque[Piece]:
        free = self._running < self._embedder.streams
        return self._bulk if free and not self._urgent else self._urgent


def gathered(pieces: Iterable[Future[Outputs]]) -> Outputs:
    return Outputs.joined([piece.result() for piece in pieces])
