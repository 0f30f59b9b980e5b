"""From a picture file to a crop. Training, evaluation and serving all come here."""

import io
import math
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from model.errors import ModelError
from model.runtime import jpeg
from model.runtime.formats import FORMATS as FORMATS
from model.runtime.formats import why_unread

MAX_PIXELS = 40_000_000  # an 8K frame has 33 million
MIN_SIDE = 8
MAX_SIDE = 1024  # four times the largest network input
MIN_INSIDE = 0.5  # the share of a box's area that must lie in its picture
BACKGROUND = (128, 128, 128)

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels
PixelBox = tuple[int, int, int, int]  # the same, in whole pixels and within the picture


class Decoded(NamedTuple):
    image: Image.Image
    box: PixelBox | None  # what was cut from the upright picture, or None if no box was given


class PictureError(ModelError):
    pass


class PictureTooLargeError(PictureError):
    pass


def decode(data: bytes, box: Box | None = None) -> Image.Image:
    """Return the crop as a viewer shows it: upright, 8-bit RGB, at most MAX_SIDE pixels a side.

    `box` is measured on the upright picture, and is clipped to it.
    """
    return decode_with_box(data, box).image


def decode_with_box(data: bytes, box: Box | None = None) -> Decoded:
    """Return the crop that `decode` gives, and the box that was really cut."""
    image = _load(data)
    cut = None if box is None else clip_box(box, image.size)
    if cut is not None:
        image = image.crop(cut)
    if min(image.size) < MIN_SIDE:
        what = "picture" if box is None else "box, which is given in pixels,"
        raise PictureError(
            f"the {what} is {image.width}×{image.height} pixels; each side needs {MIN_SIDE} or more"
        )
    image = _to_rgb(image)
    if (scale := MAX_SIDE / max(image.size)) < 1:
        width, height = (max(MIN_SIDE, round(side * scale)) for side in image.size)
        image = image.resize((width, height), reducing_gap=2)
    return Decoded(image, cut)


def decode_frame(data: bytes) -> Image.Image:
    """Return the whole upright picture in RGB, at the size that a box is measured on."""
    return _to_rgb(_load(data))


def clip_box(box: Box, size: tuple[int, int]) -> PixelBox:
    """Clip a box to a picture of `size`, its width and height, and widen it to whole pixels.

    Detectors' boxes often overhang a little. One that is mostly outside is refused, because it was
    probably measured on a picture of another size.
    """
    x1, y1, x2, y2 = box
    width, height = size
    shown = f"box [{x1:g}, {y1:g}, {x2:g}, {y2:g}]"
    if not (x1 < x2 and y1 < y2):
        raise PictureError(f"{shown} is empty: it is [x1, y1, x2, y2], with x1 < x2 and y1 < y2")
    left, top, right, bottom = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
    inside = max(right - left, 0) / (x2 - x1) * max(bottom - top, 0) / (y2 - y1)
    if inside < MIN_INSIDE:
        raise PictureError(f"{shown} lies mostly outside the {width}×{height} picture")
    return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)


def read_crop(path: Path) -> Image.Image:
    try:
        return decode(path.read_bytes())
    except PictureError as error:
        raise PictureError(f"{path}: {error}") from None


def _load(data: bytes) -> Image.Image:
    if not data:
        raise PictureError("the file is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:  # only the header has been read so far
            raise Image.DecompressionBombError
        if image.format in ("JPEG", "MPO") and not jpeg.has_end(data):
            image = Image.open(io.BytesIO(jpeg.with_end(data)), formats=["JPEG"])
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    except Image.DecompressionBombError:
        raise PictureTooLargeError(f"the picture has over {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise PictureError(why_unread(data)) from None
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file
        raise PictureError(f"the picture is cut short or damaged: {error}") from None
    return image


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # inks mean little without it; a bad one is ignored
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    if image.has_transparency_data:  # the colours under clear pixels are arbitrary
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, BACKGROUND)
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow would clip. Cameras put 8 to 16 bits in a 16-bit file."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    peak = float(values.max())
    white = next((top for top in (1, 255, 1023, 4095, 65535) if peak <= top), peak)
    values *= 255 / white
    return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
