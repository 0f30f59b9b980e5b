"""Finding the people in a whole frame, for a server that has a detector."""

import logging
import threading
from pathlib import Path

from pydantic import BaseModel, Field

from model.detection.detector import Detector
from model.runtime.cores import usable_cores
from service.inference.pictures import whole_frame

log = logging.getLogger(__name__)


class FoundPerson(BaseModel):
    box: list[int] = Field(description="[x1, y1, x2, y2] in pixels, as `/query` takes it.")
    score: float


class People(BaseModel):
    width: int
    height: int
    people: list[FoundPerson] = Field(description="The surest first.")


class PersonFinder:
    def __init__(self, file: Path, device: str) -> None:
        self._detector = Detector(file, device)
        if warning := self._detector.cuda_warning:
            log.warning(warning)
        self.name = self._detector.name
        self._running = threading.Semaphore(usable_cores())  # a whole frame can take 160 MB

    def find(self, data: bytes) -> People:
        with self._running:
            frame = whole_frame(data)
            ((boxes, scores),) = self._detector.detect([frame])
        people = [
            FoundPerson(box=box, score=round(score, 3))
            for box, score in zip(boxes.round().astype(int).tolist(), scores.tolist(), strict=True)
        ]
        return People(width=frame.width, height=frame.height, people=people)
