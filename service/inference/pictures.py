"""From an uploaded file to a crop, and to what is stored of it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from model.runtime.pictures import (
    Box,
    PictureError,
    PictureTooLargeError,
    decode_frame,
    decode_with_box,
)
from service.domain.crops import StoredImage
from service.domain.errors import RefusalError, TooLargeError

JPEG_END = b"\xff\xd9"


def cut_crop(data: bytes, box: Box | None) -> tuple[Image.Image, list[float] | None]:
    """The crop, and where it lay in its frame if it was cut from one."""
    with _refusing():
        crop, cut = decode_with_box(data, box)
    return crop, list(cut) if cut else None


def whole_frame(data: bytes) -> Image.Image:
    with _refusing():
        return decode_frame(data)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except PictureTooLargeError as error:
        raise TooLargeError(str(error)) from None
    except PictureError as error:
        raise RefusalError(str(error)) from None


def to_store(crop: Image.Image, data: bytes) -> StoredImage:
    """Exactly the pixels that were embedded, and nothing else of the upload, such as its EXIF."""
    if _is_bare_jpeg_of(crop, data):
        return StoredImage("image/jpeg", data)
    crop.info.clear()
    png = io.BytesIO()
    crop.save(png, "PNG", compress_level=1)
    return StoredImage("image/png", png.getvalue())


def _is_bare_jpeg_of(crop: Image.Image, data: bytes) -> bool:
    if crop.format != "JPEG" or data.find(JPEG_END) != len(data) - len(JPEG_END):
        return False  # only an image that was not cut, scaled or converted still has its format
    segments = crop.applist  # type: ignore[attr-defined]
    return all(name == "APP0" and len(content) == 14 for name, content in segments)  # JFIF's own
