"""The one thread that runs the network, on whatever is waiting."""

import threading
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from index.descriptors import Descriptors
from model.runtime.embedder import Embedder
from model.runtime.resizing import Pixels


class Piece(NamedTuple):
    pixels: Pixels  # at most one batch
    result: Future[Descriptors]


class Batcher:
    """Never waits for a batch to fill. Urgent work goes first, in batches of its own."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._urgent: deque[Piece] = deque()
        self._bulk: deque[Piece] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="batcher", daemon=True)
        self._thread.start()

    def submit(self, pixels: Pixels, urgent: bool) -> list[Future[Descriptors]]:
        """One future for each batch-sized piece of `pixels`, in order."""
        step = self._embedder.batch_size
        pieces = [Piece(pixels[at : at + step], Future()) for at in range(0, len(pixels), step)]
        with self._changed:
            if self._closed:
                raise RuntimeError("the batcher is closed")
            (self._urgent if urgent else self._bulk).extend(pieces)
            self._changed.notify()
        return [piece.result for piece in pieces]

    def embed(self, pixels: Pixels, urgent: bool) -> Descriptors:
        return Descriptors.concatenate([piece.result() for piece in self.submit(pixels, urgent)])

    def close(self) -> None:
        """Finish what is waiting, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _serve(self) -> None:
        while pieces := self._next_batch():
            try:
                outputs = self._embedder.embed(np.concatenate([piece.pixels for piece in pieces]))
            except Exception as error:
                for piece in pieces:
                    piece.result.set_exception(error)
                continue
            rest = Descriptors(outputs.vectors, outputs.stripes)
            for pixels, result in pieces:
                result.set_result(rest[: len(pixels)])
                rest = rest[len(pixels) :]

    def _next_batch(self) -> list[Piece]:
        with self._changed:
            self._changed.wait_for(lambda: self._urgent or self._bulk or self._closed)
            queue = self._urgent or self._bulk
            pieces, room = [], self._embedder.batch_size
            while queue and len(queue[0].pixels) <= room:
                room -= len(queue[0].pixels)
                pieces.append(queue.popleft())
            return pieces
