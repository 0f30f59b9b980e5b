"""Decodes a video's packets into numbered and timed frames, and goes on past damaged ones."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

from service.domain.errors import ServiceError
from service.sources.video.frames import Frame, Pixels, Size
from service.sources.video.timing import USUAL_FPS, Sampler, Timeline

type Packet = av.Packet[av.VideoStream]

MOST_FPS = 240  # a higher rate is a file's time base, and not its frame rate
SPLICE_SECONDS = 10  # FFmpeg's own limit for a gap in a format whose clock may be set at any time
DAY = 86_400
MOST_FAILED_READS = 100  # in a row
MOST_AWAITED = 2000  # packets


class Decoder:
    """Decodes a container's first video stream.

    With a `rate`, it gives only about that many frames a second, and leaves out the decoding of
    those that are neither wanted nor needed by another. `fps` replaces the video's own times.
    """

    def __init__(
        self, container: InputContainer, rate: float | None, fps: float | None = None
    ) -> None:
        if not container.streams.video:
            raise ServiceError("it holds no video")
        self._container, self._stream = container, container.streams.video[0]
        self._codec, self._given_fps = self._stream.codec_context, fps
        if self._codec is None:
            raise ServiceError("there is no decoder for its kind of video")
        if rate:
            self._codec.thread_count = 1  # the other cores are the detector's
        else:
            self._codec.thread_type = "AUTO"
        stated = self._stream.average_rate, self._stream.guessed_rate
        self.fps = fps or next((float(r) for r in stated if r and r <= MOST_FPS), USUAL_FPS)
        self.tick = float(self._stream.time_base or 1)  # seconds in one unit of a time stamp
        self.whole_pictures = self._codec.codec.intra_only  # no frame depends on another
        flags = {flag for flag in Flags if container.format.flags & flag.value}
        self.timeline = Timeline(self.fps, SPLICE_SECONDS if Flags.ts_discont in flags else DAY)
        self._sampler = Sampler(self.fps, rate) if rate else None
        self._untimed = Flags.no_timestamps in flags
        # Where each packet is one frame and carries its time, packets can stand in for frames.
        self._by_packet = container.format.name != "avi" and (
            self._codec.name in ("h264", "hevc") or self.whole_pictures
        )
        self._awaited: deque[tuple[int, int]] = deque(maxlen=MOST_AWAITED)  # era and time stamp
        self._era, self._last_dts = 0, -np.inf  # an era ends when the clock goes back
        self._counted: deque[int | None] = deque(maxlen=32)  # time stamps of damaged packets
        self._number = self._lost = 0
        self._seconds = 0.0
        self.damaged = 0  # packets

    def length(self) -> float:
        """Returns the seconds from the first frame to the end of the last that has been read."""
        return self._seconds + (1 + len(self._awaited)) / self.fps

    def packets(self) -> Iterator[Packet]:
        """Reads to the end. The last packet is empty, and makes the decoder give what it holds."""
        failures = 0
        while True:
            try:
                for packet in self._container.demux(self._stream):
                    failures = 0
                    yield packet
                return
            except av.InvalidDataError:
                self.damaged += failures == 0
                if (failures := failures + 1) == MOST_FAILED_READS:
                    raise

    def decode(self, packet: Packet, time_of: Callable[[float], datetime]) -> Iterator[Frame]:
        """Gives the frames that are ready after this packet. `time_of` takes a frame's seconds."""
        self.pass_over(packet)
        unwanted = self._is_unwanted(packet)
        if unwanted and self.whole_pictures:
            return
        self._codec.skip_frame = "NONREF" if unwanted else "DEFAULT"
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self._count_damage(packet.pts)
            self._lost += 1
            return
        for picture in pictures:
            if picture.is_corrupt:
                self._count_damage(picture.pts)
            self._seconds = seconds = self._advance(picture)
            if not self._sampler or self._sampler.takes(seconds):
                turns = round(picture.rotation / 90) % 4
                width, height = picture.width, picture.height
                size = (height, width) if turns % 2 else (width, height)
                scaled = partial(_upright, picture, turns)
                yield Frame(self._number, seconds, time_of(seconds), size, scaled)

    def pass_over(self, packet: Packet) -> None:
        """Notes a packet, so that later frames have the right numbers even if it gives none."""
        if not packet.size or packet.is_discard:
            return
        if packet.pts is None:
            self._by_packet = False
            return
        if packet.dts is not None:
            self._era += packet.dts < self._last_dts
            self._last_dts = packet.dts
        self._awaited.append((self._era, packet.pts))

    def _is_unwanted(self, packet: Packet) -> bool:
        offset = self.timeline.offset
        if not (self._sampler and self._by_packet) or offset is None or packet.pts is None:
            return False
        seconds = packet.pts * self.tick + offset
        if self.whole_pictures:  # one from long ago is decoded, as it shows that the clock was set
            return not self._sampler.is_due(seconds) and self._sampler.is_due(seconds + 1)
        return not self._sampler.expects(seconds)

    def _advance(self, picture: av.VideoFrame) -> float:
        """Gives a picture its number, and returns its seconds."""
        own = next((each for each in self._awaited if each[1] == picture.pts), None)
        self._by_packet &= not picture.interlaced_frame or self.whole_pictures
        step = 1 + self._lost
        if own and self._by_packet:
            later = [each for each in self._awaited if each > own]
            step = 1 + sum(each < own for each in self._awaited)
            self._awaited = deque(later, MOST_AWAITED)
        elif not self._by_packet:
            self._awaited.clear()
        # Packets ahead of the first picture are the end of a group whose start was cut off.
        self._number, self._lost = self._number + step if self._number else 1, 0
        if self._given_fps:
            return (self._number - 1) / self._given_fps
        if self._untimed and picture.pts is None:
            raise ServiceError("it has no times in it; give --fps")
        stamp = picture.best_effort_timestamp
        return self.timeline.place(None if stamp is None else stamp * self.tick, step)

    def _count_damage(self, stamp: int | None) -> None:
        self.damaged += stamp is None or stamp not in self._counted
        self._counted.append(stamp)


def _upright(picture: av.VideoFrame, turns: int, size: Size) -> Pixels:
    width, height = (size[1], size[0]) if turns % 2 else size
    pixels = picture.to_ndarray(format="rgb24", width=width, height=height, threads=1)
    return np.rot90(np.asarray(pixels, np.uint8), turns)
