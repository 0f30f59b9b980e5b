"""1080p clips at 30 frames a second, scaled up from smaller video and encoded as cameras do."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

import av
import numpy as np

from benchmarks.video.accuracy import START
from benchmarks.video.streams import repeated
from service.sources.video.frames import Pixels
from service.sources.video.recording import Recording

WIDTH, HEIGHT, FPS, SECONDS = 1920, 1080, 30, 20
ENCODER = {"preset": "veryfast", "b": "4M", "maxrate": "4M", "bufsize": "4M", "g": "60", "bf": "0"}
NOISE = 3  # of 255, so that a frame that is repeated still has to be coded


def _write(pictures: list[Pixels], file: Path) -> Path:
    random = np.random.default_rng(0)
    noise = random.integers(0, 2 * NOISE + 1, (2 * HEIGHT, WIDTH), np.uint8)
    with av.open(file, "w") as video:
        stream = video.add_stream("libx264", FPS, ENCODER, width=WIDTH, height=HEIGHT)
        for planes in _at_full_rate(pictures):
            noisy, row = planes.copy(), random.integers(HEIGHT)
            noisy[:HEIGHT] += noise[row : row + HEIGHT]  # video's white is 235, so there is room
            video.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "yuv420p")))
        video.mux(stream.encode())
    return file


def lengthened(clip: Path, seconds: int, file: Path) -> Path:
    with av.open(file, "w") as video:
        for _, packet in takewhile(lambda each: each[0] < seconds, repeated(clip, video)):
            video.mux(packet)
    return file


def busy(folder: Path, file: Path) -> Path:
    """Shows 20 seconds of PETS09-S2L1, in which people are always walking."""
    frames = Recording(folder / "PETS09-S2L1/img1", "clip", START, 7).frames()
    return _write([frame.pixels for frame in islice(frames, 140, 280)], file)


def quiet(folder: Path, file: Path) -> Path:
    """Shows an empty room for 16 seconds, and then one person for 4."""
    frames = Recording(folder / "one-by-one-person-detection.mp4", "clip", START).frames()
    pictures = [frame.pixels for frame in islice(frames, 100)]
    return _write(pictures[10:50] * 4 + pictures[60:], file)


def _at_full_rate(pictures: list[Pixels]) -> Iterator[np.ndarray]:
    shown = Counter(n * len(pictures) // (SECONDS * FPS) for n in range(SECONDS * FPS))
    for number, times in shown.items():
        picture = av.VideoFrame.from_ndarray(pictures[number], "rgb24")
        yield from [picture.to_ndarray(width=WIDTH, height=HEIGHT, format="yuv420p")] * times
