"""Runs a follower for each camera, and sends what they queue to the server."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from model.detection.detector import Detector
from service.client.http import Client
from service.domain.errors import ServiceError
from service.sources.sending import Crop, IngestResult, send_batch
from service.sources.video.live import metrics
from service.sources.video.live.batching import DetectionBatcher
from service.sources.video.live.cameras import Camera
from service.sources.video.live.disk_queue import DiskQueue
from service.sources.video.live.follower import Follower
from service.sources.video.options import Options

BATCH = 16  # a new crop waits behind one batch of a backlog, so batches are small
RETRY_SECONDS = 2.0
STOP_SECONDS = 3.0


class Watcher:
    def __init__(
        self,
        cameras: Sequence[Camera],
        detector: Detector,
        options: Options,
        queue: DiskQueue,
        client: Client,
        say: Callable[[str], None],
    ) -> None:
        self._queue, self._client, self._say = queue, client, say
        self._queued = threading.Event()
        self._losing = self._accepted = False
        self._refusal: str | None = None
        metrics.QUEUED.set_function(queue.__len__)
        batcher = DetectionBatcher(detector, len(cameras))
        self._followers = [Follower(each, batcher, options, self._store, say) for each in cameras]
        for follower in self._followers:
            follower.start()

    def close(self) -> None:
        """Stops the cameras, which first queue the crops of the tracks that are still open."""
        for follower in self._followers:
            follower.stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for follower in self._followers:
            follower.join(max(0, deadline - time.monotonic()))

    def results(self) -> Iterator[IngestResult | None]:
        """Sends for ever. It gives None whenever nothing is in flight."""
        while True:
            self._queued.clear()
            if not (results := self._send()):
                self._queued.wait(0.5)
            yield from results
            yield None

    def last_results(self) -> Iterator[IngestResult]:
        """Stops the cameras, and sends what is left."""
        self.close()
        while results := self._send():
            yield from results

    def _send(self) -> list[IngestResult]:
        try:
            crops = self._queue.newest(BATCH)
            results = send_batch(self._client, list(crops.values()))
            self._queue.remove(crops)
        except (ServiceError, sqlite3.Error) as error:
            if not self._accepted:  # most likely the key or the address is wrong
                raise ServiceError(str(error)) from None
            if self._refusal != str(error):
                self._say(f"Crops stay in the queue, as {error}")
            self._refusal = str(error)
            time.sleep(RETRY_SECONDS)
            return []
        if results:
            self._accepted, self._losing, self._refusal = True, False, None
        for result in results:
            metrics.CROPS.labels(result.status).inc()
        return results

    def _store(self, crops: list[Crop]) -> None:
        try:
            lost, cause = self._queue.put(crops), "is full, so its oldest crops are dropped"
        except sqlite3.Error as error:
            lost, cause = len(crops), f"can't be written to ({error}), so crops are dropped"
        self._queued.set()
        metrics.CROPS.labels("dropped").inc(lost)
        if lost and not self._losing:
            self._losing = True
            self._say(f"The queue {cause}")
