"""The time of each frame in a video whose own clock can't be trusted, and which frames to use."""

import math

USUAL_FPS = 25.0
LEAST_STEP = 0.001  # seconds
JITTER = 1.0  # seconds that a clock may step back without having been set


class Timeline:
    """Turns a video's time stamps into seconds from its first frame, which always rise.

    Where the clock goes back, or forward by more than `longest_gap` seconds, the next frame is
    taken to follow at the usual rate. So is a frame that has no time.
    """

    def __init__(self, fps: float, longest_gap: float) -> None:
        self._period, self._longest_gap = 1 / fps, longest_gap
        self._last: float | None = None
        self.offset: float | None = None  # what is added to a time stamp
        self.jumps = 0

    def place(self, stamp: float | None, frames_later: int) -> float:
        """Returns the seconds of a frame that comes `frames_later` frames after the last one."""
        seconds = 0.0 if self._last is None else self._last + frames_later * self._period
        if stamp is not None:
            if self.offset is None or self._last is None:
                self.offset = seconds - stamp
            elif self._last - JITTER < stamp + self.offset <= seconds + self._longest_gap:
                seconds = max(stamp + self.offset, self._last + LEAST_STEP)
            else:
                self.offset = seconds - stamp
                self.jumps += 1
        self._last = seconds
        return seconds


class Sampler:
    """Picks every nth frame, with the n that comes nearest to `rate` frames a second.

    It goes by time and not by count, so that it also suits a video whose rate varies.
    """

    def __init__(self, fps: float, rate: float) -> None:
        self._period = 1 / fps
        self._interval = min(max(1, round(fps / rate)) * self._period, 1.5 / rate)
        self._last_slot = -1

    def expects(self, seconds: float) -> bool:
        """Tells ahead of decoding whether a frame at this time will be the first of its slot."""
        return self._slot(seconds) != self._slot(seconds - self._period)

    def is_due(self, seconds: float) -> bool:
        return self._slot(seconds) > self._last_slot

    def takes(self, seconds: float) -> bool:
        due, self._last_slot = self.is_due(seconds), self._slot(seconds)
        return due

    def _slot(self, seconds: float) -> int:
        margin = min(self._period, self._interval) / 2  # for time stamps that were rounded
        return math.floor((seconds + margin) / self._interval)
