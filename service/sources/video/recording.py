"""A video file or a folder of numbered pictures, read as frames."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from model.datasets.samples import pictures_under
from model.runtime.pictures import FORMATS
from service.domain.errors import ServiceError
from service.sources.sending import Crop, IngestResult
from service.sources.video.frames import Frame, Pixels, Size
from service.sources.video.timing import Sampler

SAMPLE_BYTES = 2**20


class UnreadableRecordingError(ServiceError):
    """One recording can't be read, though the others of a run may be."""


@dataclass
class Recording:
    path: Path
    camera: str
    start: datetime
    fps: float | None = None  # replaces the video's own times
    on_progress: Callable[[float], None] = lambda _share: None
    seconds: float = field(default=0, init=False)  # the length of what has been read
    jumps: int = field(default=0, init=False)  # of its clock
    _damaged: int = field(default=0, init=False)

    @property
    def name(self) -> str:
        """The file's name, with any byte that isn't UTF-8 replaced so that JSON can hold it."""
        return self.path.absolute().name.encode(errors="replace").decode()

    @property
    def stamp(self) -> str:
        return f"{self.start.astimezone(UTC):%Y%m%dT%H%M%SZ}"

    def frames(
        self, rate: float | None = None, is_needed: Callable[[int], bool] = lambda _number: True
    ) -> Iterator[Frame]:
        """Gives every frame, or about `rate` a second. It may leave out those not needed."""
        frames = self._of_folder(rate, is_needed) if self.path.is_dir() else self._of_video(rate)
        if not (first := next(frames, None)):
            raise UnreadableRecordingError(f"{self.path} holds no frames that can be read")
        yield first
        del first
        yield from frames

    def damage(self) -> Iterator[IngestResult]:
        reason = "damaged pictures" if self.path.is_dir() else "damaged packets"
        return (IngestResult(self.name, "skipped", reason) for _ in range(self._damaged))

    def own(self, crop: Crop) -> Crop:
        crop.item["metadata"]["file"] = self.name
        return crop

    def fingerprint(self, *more: object) -> str:
        """Returns a short digest of the recording and of `more`, whatever the file is called."""
        digest = hashlib.sha256(repr((self.start.timestamp(), self.fps, more)).encode())
        files = self._pictures() if self.path.is_dir() else [self.path]
        for path in files[:1] + files[-1:]:
            with path.open("rb") as file:
                digest.update(file.read(SAMPLE_BYTES))
                file.seek(max(0, (size := path.stat().st_size) - SAMPLE_BYTES))
                digest.update(file.read() + b"%d %d" % (size, len(files)))
        return digest.hexdigest()[:8]

    def _pictures(self) -> list[Path]:
        """In MOTChallenge's layout the frames are in `img1`, beside folders with other pictures."""
        return pictures_under(frames if (frames := self.path / "img1").is_dir() else self.path)

    def _time_of(self, seconds: float) -> datetime:
        return self.start + timedelta(seconds=seconds)

    def _of_video(self, rate: float | None) -> Iterator[Frame]:
        import av  # a folder of frames can be read without it

        from service.sources.video.decoding import Decoder

        try:
            options = {"protocol_whitelist": "file"}  # a playlist must not reach the network
            with av.open(self.path.resolve(), options=options) as video:
                decoder, size = Decoder(video, rate, self.fps), self.path.stat().st_size
                for packet in decoder.packets():
                    frames = list(decoder.decode(packet, self._time_of))
                    self._damaged, self.jumps = decoder.damaged, decoder.timeline.jumps
                    self.seconds = decoder.length()
                    if frames and packet.pos:
                        self.on_progress(packet.pos / size)
                    yield from frames
        except (av.FFmpegError, ServiceError) as error:
            cause = getattr(error, "strerror", error)
            raise UnreadableRecordingError(f"can't read {self.path} as a video: {cause}") from None

    def _of_folder(self, rate: float | None, is_needed: Callable[[int], bool]) -> Iterator[Frame]:
        """Frames go by the last number in each name, so that a missing file shifts no other."""
        paths = self._pictures()
        numbered = {int(n[-1]): path for path in paths if (n := re.findall(r"\d+", path.stem))}
        if not paths:
            raise UnreadableRecordingError(f"{self.path} holds no videos and no frames")
        if len(numbered) != len(paths):
            odd = min(set(paths).difference(numbered.values()))
            raise ServiceError(f"each frame needs its own number in its name, and {odd} has none")
        fps, first = self.fps or self._rate_beside(), min(numbered)
        sampler = Sampler(fps, rate) if rate else None
        for index, (number, path) in enumerate(sorted(numbered.items())):
            place = number - first if first <= 1 else index  # larger numbers may be times
            seconds, self.seconds = place / fps, (place + 1) / fps
            if not is_needed(place + 1) or (sampler and not sampler.takes(seconds)):
                continue
            self.on_progress(index / len(paths))
            try:
                image = _opened(path)
            except OSError, Image.DecompressionBombError:
                self._damaged += 1
                continue
            scaled = partial(_scaled, image)
            yield Frame(place + 1, seconds, self._time_of(seconds), image.size, scaled)

    def _rate_beside(self) -> float:
        for file in (self.path / "seqinfo.ini", self.path.resolve().parent / "seqinfo.ini"):
            text = file.read_text(errors="replace") if file.exists() else ""
            if (rate := re.search(r"(?i)frameRate\s*=\s*(\d+\.?\d*)", text)) and float(rate[1]):
                return float(rate[1])
        raise ServiceError("a folder of frames needs --fps, or a seqinfo.ini with its frameRate")


def _opened(path: Path) -> Image.Image:
    with Image.open(path, formats=FORMATS) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def _scaled(image: Image.Image, size: Size) -> Pixels:
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))
