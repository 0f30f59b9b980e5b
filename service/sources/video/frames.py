"""One frame of a video or of a folder of pictures, and a crop that is cut from it."""

import io
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from service.sources.sending import Crop

Size = tuple[int, int]  # width and height in pixels
Box = tuple[int, int, int, int]  # x1, y1, x2, y2 in pixels
Pixels = NDArray[np.uint8]  # (height, width, 3), in RGB order


class Cutout(NamedTuple):
    """A part of a frame, which can be kept after the frame has gone."""

    pixels: Pixels
    box: Box
    frame: int
    time: datetime

    def crop(self, camera: str, track: str, source: str, format: Literal["JPEG", "PNG"]) -> Crop:
        picture = io.BytesIO()
        Image.fromarray(self.pixels).save(picture, format, quality=95, compress_level=1)
        item = {
            "camera_id": camera,
            "track_id": track,
            "timestamp": self.time.isoformat(),
            "frame_box": list(self.box),
            "metadata": {"source": source, "frame": self.frame},
        }
        name = f"{source}, track {track.partition('@')[0]}, frame {self.frame}"
        return Crop(name, picture.getvalue(), item)


@dataclass
class Frame:
    """A frame is converted to RGB only on request, as most are never needed at full size."""

    number: int  # counted from 1
    seconds: float  # since the first frame; it always rises
    time: datetime
    size: Size  # as a viewer shows it
    scaled: Callable[[Size], Pixels]

    @cached_property
    def pixels(self) -> Pixels:
        return self.scaled(self.size)

    def cut(self, corners: Iterable[float], measured_on: Size) -> Cutout:
        """Cuts out a box inside a frame of the size `measured_on`, which may differ from this."""
        (width, height), (given_width, given_height) = self.size, measured_on
        x1, y1, x2, y2 = corners
        left, right = math.floor(x1 * width / given_width), math.ceil(x2 * width / given_width)
        top, bottom = math.floor(y1 * height / given_height), math.ceil(y2 * height / given_height)
        box = left, top, min(right, width), min(bottom, height)
        return Cutout(self.pixels[top:bottom, left:right].copy(), box, self.number, self.time)
