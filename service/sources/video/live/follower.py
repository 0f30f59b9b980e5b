"""Follows one camera for as long as the command runs, and connects again after any failure."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime

from service.domain.errors import ServiceError
from service.sources.sending import Crop
from service.sources.video.frames import Frame
from service.sources.video.live import metrics
from service.sources.video.live.batching import DetectionBatcher
from service.sources.video.live.cameras import Camera
from service.sources.video.live.connection import Arrival, Connection, cause_of
from service.sources.video.motion import MotionGate
from service.sources.video.options import Options
from service.sources.video.tracking import Chosen, PersonTracker

LATE_SECONDS = 0.5  # an older frame is decoded, as later ones need it, but is not looked at
STALE_SECONDS = 2.0  # an older packet is not even decoded, nor any until the next key frame
SILENT_SECONDS = 10.0
USELESS_SECONDS = 60.0  # a connection that gives no frame for this long is made again
RETRY_SECONDS = (0.5, 1, 2, 4)
WARNING_SECONDS = 60.0  # between two warnings that frames are dropped


class Follower(threading.Thread):
    def __init__(
        self,
        camera: Camera,
        detector: DetectionBatcher,
        options: Options,
        store: Callable[[list[Crop]], None],
        say: Callable[[str], None],
    ) -> None:
        super().__init__(name="camera", daemon=True)
        self._camera, self._detector, self._options, self._store = camera, detector, options, store
        self._say: Callable[[str], None] = lambda text: say(f"{camera.name}: {text}")
        self.stopping = threading.Event()
        self._heard = time.monotonic()  # when the last frame was decoded
        self._warned = -WARNING_SECONDS
        self._up = self._silent = False
        self._cause: str | None = None  # the last failure that was reported
        self._failures = 0  # since the last frame
        metrics.UP.labels(camera.name).set_function(lambda: self._up)
        metrics.SILENCE.labels(camera.name).set_function(lambda: time.monotonic() - self._heard)

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self._check_silence(connected=time.monotonic())
                self._follow_connection()
            except Exception as error:  # no failure of one camera may end the command
                self._up, cause = False, cause_of(error)
                metrics.FAILURES.labels(self._camera.name).inc()
                if cause != self._cause:
                    self._say(f"no video from {self._camera.source} ({cause}); trying again")
                self._cause = cause
                self.stopping.wait(RETRY_SECONDS[min(self._failures, len(RETRY_SECONDS) - 1)])
                self._failures += 1

    def _follow_connection(self) -> None:
        camera, tracker, gate = self._camera, PersonTracker(self._options, live=True), MotionGate()
        run = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"

        def store(chosen: Iterable[Chosen]) -> None:
            crops = [c.crop(camera.name, f"{n}@{run}", camera.source, "JPEG") for n, c in chosen]
            if crops:
                self._store(crops)

        try:
            with closing(Connection(camera.url, self._options.rate)) as connection:
                for frame in self._fresh_frames(connection.arrivals()):
                    size = self._detector.scaled_size(frame.size)
                    if moved := gate.lets_through(pixels := frame.scaled(size)):
                        found = self._detector.detect(pixels)
                    metrics.FRAMES.labels(camera.name, "detected" if moved else "still").inc()
                    store(tracker.update(frame, found, size))
        finally:
            store(tracker.finish())

    def _fresh_frames(self, arrivals: Iterable[Arrival | None]) -> Iterator[Frame]:
        """Decodes what arrives, and drops what there is no time for."""
        name, began, skipping, damaged = self._camera.name, time.monotonic(), False, 0
        for arrival in arrivals:
            if self.stopping.is_set():
                return
            self._check_silence(began)
            if not arrival:
                continue
            decoder, packet = arrival.decoder, arrival.packet
            # A stream that marks no key frames is taken up again once it has been called silent.
            resumes = packet.is_keyframe or decoder.whole_pictures or self._silent
            if skipping := arrival.age() > STALE_SECONDS or (skipping and not resumes):
                decoder.pass_over(packet)
                metrics.PACKETS.labels(name, "late").inc()
                self._warn_of_drops()
                continue
            for frame in decoder.decode(packet, arrival.time_of):
                self._hear(frame)
                if arrival.age() <= LATE_SECONDS:
                    yield frame
                else:
                    metrics.FRAMES.labels(name, "dropped").inc()
                    self._warn_of_drops()
            if (count := decoder.damaged) > damaged:
                metrics.PACKETS.labels(name, "damaged").inc(count - damaged)
                damaged = count

    def _hear(self, frame: Frame) -> None:
        if not self._up:
            self._say("receiving {}×{} video from ".format(*frame.size) + self._camera.source)
        self._heard, self._up, self._silent = time.monotonic(), True, False
        self._cause, self._failures = None, 0

    def _check_silence(self, connected: float) -> None:
        now = time.monotonic()
        if now - self._heard > SILENT_SECONDS and not self._silent:
            self._up, self._silent = False, True
            self._say(f"silent, with no frame for {now - self._heard:.0f} seconds")
        if now - max(self._heard, connected) > USELESS_SECONDS:
            raise ServiceError("nothing that it sends can be decoded")

    def _warn_of_drops(self) -> None:
        if time.monotonic() - self._warned > WARNING_SECONDS:
            self._warned = time.monotonic()
            self._say("dropping frames to keep up; lower --detect-fps, or use a smaller stream")
