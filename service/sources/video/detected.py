"""Finds and tracks the people in a recording that comes with no track file."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from model.detection.boxes import Detections
from model.detection.detector import Detector
from model.runtime.cores import usable_cores
from service.sources.sending import Crop, IngestResult
from service.sources.video.frames import Frame, Pixels, Size
from service.sources.video.motion import MotionGate
from service.sources.video.options import Options
from service.sources.video.recording import Recording, UnreadableRecordingError
from service.sources.video.tracking import LEAST_SCORE, Chosen, PersonTracker

MOST_WORKERS = 4  # one decoder can't feed more


class Examined(NamedTuple):
    frame: Frame
    found: Detections
    measured_on: Size


def detected_crops(
    recording: Recording, detector: Detector, options: Options
) -> Iterator[Crop | IngestResult]:
    # Each run counts its tracks from 1. Runs share ids only if they find the very same tracks.
    scale = detector.scaled_size((1, 1))
    run = recording.fingerprint(detector.digest, detector.device, scale, options.rate)

    def crops(chosen: Iterable[Chosen]) -> Iterator[Crop]:
        for track, cutout in chosen:
            name = f"{track}@{recording.stamp}-{run}"
            yield recording.own(cutout.crop(recording.camera, name, recording.name, "JPEG"))

    tracker = PersonTracker(options)
    try:
        for examined in examine(recording.frames(options.rate), detector):
            yield from crops(tracker.update(*examined))
    except UnreadableRecordingError as error:
        yield IngestResult(recording.name, "rejected", str(error))
    yield from crops(tracker.finish())
    yield from recording.damage()


def examine(frames: Iterator[Frame], detector: Detector) -> Iterator[Examined]:
    """Gives each frame's people, in order, while later frames are being decoded and detected.

    A frame in which nothing has moved has the people of the one before. Batches depend only on
    the recording, so that a second run finds exactly the same boxes.
    """
    workers = min(usable_cores(), MOST_WORKERS) if detector.device == "cpu" else 1
    gate, last = MotionGate(), None
    pending = deque[tuple[list[Frame], list[Pixels | None], Future[list[Detections]]]]()
    with ThreadPoolExecutor(workers, thread_name_prefix="detect") as pool:
        while (batch := list(islice(frames, detector.batch_size))) or pending:
            if batch:
                scaled = (frame.scaled(detector.scaled_size(frame.size)) for frame in batch)
                inputs = [pixels if gate.lets_through(pixels) else None for pixels in scaled]
                moved = [pixels for pixels in inputs if pixels is not None]
                pending.append((batch, inputs, pool.submit(detector.detect, moved, LEAST_SCORE)))
            if not batch or len(pending) > workers:
                batch, inputs, future = pending.popleft()
                results = iter(future.result())
                for frame, pixels in zip(batch, inputs, strict=True):
                    if pixels is not None:
                        last = next(results), (pixels.shape[1], pixels.shape[0])
                    if last:
                        yield Examined(frame, *last)
