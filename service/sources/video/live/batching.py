"""One detector for all cameras. Frames that wait at the same time share a batch."""

import queue
import threading
from concurrent.futures import Future
from contextlib import suppress

from model.detection.boxes import Detections
from model.detection.detector import Detector
from model.runtime.cores import usable_cores
from service.sources.video.frames import Pixels
from service.sources.video.tracking import LEAST_SCORE


class DetectionBatcher:
    def __init__(self, detector: Detector, cameras: int) -> None:
        self.scaled_size, self._detector = detector.scaled_size, detector
        self._waiting = queue.SimpleQueue[tuple[Pixels, Future[Detections]]]()
        for _ in range(min(usable_cores(), cameras) if detector.device == "cpu" else 1):
            threading.Thread(target=self._work, name="detect", daemon=True).start()

    def detect(self, pixels: Pixels) -> Detections:
        """Waits for the result. Each camera has one frame here at most, so none crowds another."""
        self._waiting.put((pixels, result := Future[Detections]()))
        return result.result()

    def _work(self) -> None:
        while True:
            batch = [self._waiting.get()]
            with suppress(queue.Empty):
                while len(batch) < self._detector.batch_size:
                    batch.append(self._waiting.get_nowait())
            try:
                found = self._detector.detect([pixels for pixels, _ in batch], LEAST_SCORE)
            except Exception as error:  # each camera reports it, and tries again
                for _, result in batch:
                    result.set_exception(error)
            else:
                for (_, result), people in zip(batch, found, strict=True):
                    result.set_result(people)
