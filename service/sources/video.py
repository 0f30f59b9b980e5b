"""A video file or a folder of frames, cut by a tracker's boxes."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image, ImageOps

from model.datasets.samples import pictures_under
from model.runtime.pictures import FORMATS
from service.domain.errors import ServiceError
from service.sources.mot import Boxes, Choice, check_fit, choose
from service.sources.sending import Crop, IngestResult

if TYPE_CHECKING:
    from av import VideoFrame


class Frame(NamedTuple):
    number: int  # counted from 0
    seconds: float  # from the first
    image: Callable[[], Image.Image]  # most frames are never needed as pictures


@dataclass(frozen=True)
class Recording:
    source: Path
    camera: str
    start: datetime
    fps: float | None = None

    def offers(self, boxes: Boxes, per_track: int) -> Iterator[Crop | IngestResult]:
        frames = self._of_folder() if self.source.is_dir() else self._of_video()
        if not (first := next(frames, None)):
            raise ServiceError(f"{self.source} holds no frames")
        check_fit(boxes, size := first.image().size)
        choices, empty = choose(boxes, size, per_track)
        for track in empty:
            yield IngestResult(f"track {track}", "skipped", "tracks with no usable box")
        wanted: dict[int, list[Choice]] = {}
        for choice in choices:
            wanted.setdefault(choice.frame, []).append(choice)
        for frame in chain([first], frames):
            if own := wanted.pop(frame.number, None):
                yield from self._cut(frame, own)
            if not wanted:
                return
        for choice in chain.from_iterable(wanted.values()):
            yield IngestResult(_name(choice), "rejected", "the recording has no such frame")

    def _cut(self, frame: Frame, choices: list[Choice]) -> Iterator[Crop | IngestResult]:
        try:
            image = frame.image()
        except OSError as error:
            yield from (IngestResult(_name(choice), "rejected", str(error)) for choice in choices)
            return
        for choice in choices:
            image.crop(choice.box).save(png := io.BytesIO(), "PNG", compress_level=1)
            item = {
                "camera_id": self.camera,
                # Each run of a tracker counts from 1 again.
                "track_id": f"{choice.track}@{self.start.astimezone(UTC):%Y%m%dT%H%M%SZ}",
                "timestamp": (self.start + timedelta(seconds=frame.seconds)).isoformat(),
                "metadata": {"file": self.source.name, "frame": frame.number + 1},
            }
            yield Crop(_name(choice), png.getvalue(), item)

    def _of_video(self) -> Iterator[Frame]:
        import av

        try:
            with av.open(
                self.source.resolve(), options={"protocol_whitelist": "file"}
            ) as container:
                if not container.streams.video:
                    return
                stream, origin = container.streams.video[0], None
                stream.thread_type = "AUTO"
                for number, frame in enumerate(container.decode(stream)):
                    if self.fps:
                        seconds = number / self.fps
                    elif frame.pts is None:
                        raise ServiceError(f"{self.source} has no times in it; give --fps")
                    else:
                        origin = frame.time if origin is None else origin
                        seconds = frame.time - origin
                    yield Frame(number, seconds, partial(_upright, frame))
        except av.FFmpegError as error:
            raise ServiceError(f"can't read {self.source} as a video: {error.strerror}") from None

    def _of_folder(self) -> Iterator[Frame]:
        """By the last number in each name, so that a missing file shifts no other."""
        paths = pictures_under(self.source)
        numbered = {int(n[-1]): path for path in paths if (n := re.findall(r"\d+", path.stem))}
        if len(numbered) != len(paths):
            raise ServiceError(f"each frame in {self.source} needs its own number in its name")
        fps = self.fps or self._rate_beside()
        first = min(numbered, default=0)
        for place, (number, path) in enumerate(sorted(numbered.items())):
            place = number - first if first <= 1 else place  # else the numbers may be times
            yield Frame(place, place / fps, partial(_opened, path))

    def _rate_beside(self) -> float:
        for file in (self.source / "seqinfo.ini", self.source.resolve().parent / "seqinfo.ini"):
            text = file.read_text(errors="replace") if file.exists() else ""
            if (rate := re.search(r"(?i)frameRate\s*=\s*(\d+\.?\d*)", text)) and float(rate[1]):
                return float(rate[1])
        raise ServiceError("a folder of frames needs --fps, or a seqinfo.ini with its frameRate")


def _upright(frame: "VideoFrame") -> Image.Image:
    return frame.to_image().rotate(frame.rotation, expand=True)  # type: ignore[no-untyped-call]


def _opened(path: Path) -> Image.Image:
    with Image.open(path, formats=FORMATS) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def _name(choice: Choice) -> str:
    return f"track {choice.track}, frame {choice.frame + 1}"
