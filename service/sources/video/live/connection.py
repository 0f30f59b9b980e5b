"""One connection to a camera. Its own thread receives, so that each packet's age is known."""

import queue
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import av

from service.domain.errors import ServiceError
from service.sources.video.decoding import Decoder, Packet

TIMEOUT_SECONDS = 10.0  # to connect, and for each packet
OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets under load, and doesn't cross firewalls
    "allowed_media_types": "video",
    "analyzeduration": "500000",  # microseconds of the stream that are held back to identify it
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,rtmp,rtmps,http,https,tcp,tls,crypto",  # no files
}


class Arrival(NamedTuple):
    decoder: Decoder
    packet: Packet
    time: datetime
    clock: float  # by `time.monotonic`

    def age(self) -> float:
        return time.monotonic() - self.clock

    def time_of(self, _seconds: float) -> datetime:
        """A live frame's time is that of its arrival, as cameras' own clocks are often wrong."""
        return self.time


class Connection:
    def __init__(self, url: str, rate: float) -> None:
        self._arrivals = queue.SimpleQueue[Arrival | Exception]()
        self._closed = threading.Event()
        threading.Thread(target=self._receive, args=(url, rate), name="read", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def arrivals(self) -> Iterator[Arrival | None]:
        """Gives packets, or None after a short wait for one. It raises what ends the stream."""
        while True:
            try:
                arrival = self._arrivals.get(timeout=0.25)
            except queue.Empty:
                arrival = None
            if isinstance(arrival, Exception):
                raise arrival
            yield arrival

    def _receive(self, url: str, rate: float) -> None:
        stream = None
        try:
            stream = av.open(url, options=OPTIONS, timeout=TIMEOUT_SECONDS)
            decoder = Decoder(stream, rate)
            for packet in decoder.packets():
                if self._closed.is_set():
                    break
                clock = time.monotonic()
                if decoder.whole_pictures:  # Motion JPEG over HTTP has no times of its own
                    packet.pts = packet.dts = round(clock / decoder.tick)
                self._arrivals.put(Arrival(decoder, packet, datetime.now(UTC), clock))
            self._arrivals.put(ServiceError("the stream ended"))
        except Exception as error:
            self._arrivals.put(error)
        self._closed.wait()  # until then, the packets that have arrived are being decoded
        if stream:
            stream.close()


def cause_of(error: Exception) -> str:
    """Describes a failure. A library's own text is not used, as it may hold the address."""
    if isinstance(error, av.ExitError):
        return f"no answer for {TIMEOUT_SECONDS:g} seconds"
    if isinstance(error, av.FFmpegError):
        return str(error.strerror)
    return str(error) if isinstance(error, ServiceError) else type(error).__name__
