import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from model.runtime.pictures import BACKGROUND, FORMATS, PictureError, PictureTooLargeError, decode
from tests.pictures import drawn, encoded

COLOUR = drawn("blue")
GREY = COLOUR.convert("L")


def deep(white, dtype=np.uint16):
    return Image.fromarray((np.asarray(GREY) / 255 * white).astype(dtype))


def turned(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    lossy = {"quality": 95} if format in ("JPEG", "WEBP") else {}
    return encoded(COLOUR.transpose(Image.Transpose.ROTATE_90), format, exif=exif, **lossy)


SAVED = {
    "progressive": (COLOUR, encoded(COLOUR, "JPEG", progressive=True, quality=95)),
    "cmyk": (COLOUR, encoded(COLOUR.convert("CMYK"), "JPEG", quality=95)),
    "cmyk, bad profile": (COLOUR, encoded(COLOUR.convert("CMYK"), "TIFF", icc_profile=b"x")),
    "alpha": (COLOUR, encoded(COLOUR.convert("RGBA"))),
    "palette": (COLOUR, encoded(COLOUR.quantize())),
    "grey": (GREY, encoded(GREY)),
    "grey with alpha": (GREY, encoded(GREY.convert("LA"))),
    "16 bits": (GREY, encoded(deep(65535))),
    "12 bits in 16": (GREY, encoded(deep(4095))),
    "16-bit tiff": (GREY, encoded(deep(65535), "TIFF")),
    "float tiff": (GREY, encoded(deep(1, np.float32), "TIFF")),
    "webp": (COLOUR, encoded(COLOUR, "WEBP", quality=95)),
    "bmp": (COLOUR, encoded(COLOUR, "BMP")),
    "tiff": (COLOUR, encoded(COLOUR, "TIFF", compression="tiff_lzw")),
} | {f"turned {format}": (COLOUR, turned(format)) for format in ("JPEG", "PNG", "WEBP", "TIFF")}


@pytest.mark.parametrize("name", SAVED)
def test_a_picture_is_the_same_however_it_was_saved(name):
    original, data = SAVED[name]
    difference = np.asarray(decode(data), int) - np.asarray(original.convert("RGB"))
    assert np.abs(difference).mean() < 3


def test_what_lies_under_clear_pixels_is_not_seen():
    assert decode(encoded(Image.new("RGBA", (9, 9), (255, 0, 0, 0)))).getpixel((4, 4)) == BACKGROUND


def test_a_box_is_measured_on_the_upright_picture():
    assert (
        decode(turned("PNG"), (8, 70, 40, 120)).tobytes() == COLOUR.crop((8, 70, 40, 120)).tobytes()
    )


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((0, 0, 65, 128), "outside the 64×128 picture"),
        ((-1, 0, 20, 20), "outside"),
        ((30, 10, 20, 90), "x1 < x2"),
        ((0.1, 0.1, 0.9, 0.9), "1×1 pixels"),
    ],
)
def test_a_bad_box_is_refused(box, cause):
    with pytest.raises(PictureError, match=cause):
        decode(encoded(COLOUR), box)


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_file_is_refused(format):
    data = encoded(COLOUR, format)
    with pytest.raises(PictureError, match=r"cut short|not a whole"):
        decode(data[: len(data) * 2 // 3])


@pytest.mark.parametrize(
    "data", [b"", b"<html>", encoded(COLOUR, "GIF"), encoded(COLOUR, "EPS")], ids=len
)
def test_other_files_are_refused(data):
    with pytest.raises(PictureError, match=r"empty|not a whole JPEG"):
        decode(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [7000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = encoded(COLOUR)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(PictureTooLargeError):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(sorted(SAVED)), st.dictionaries(st.integers(0, 200), st.integers(0, 255)))
def test_a_damaged_file_gives_a_picture_or_a_refusal(name, damage):
    data = bytearray(SAVED[name][1])
    for place, value in damage.items():
        data[place] = value
    try:
        mode = decode(bytes(data)).mode
    except PictureError:
        return
    assert mode == "RGB"


def test_a_large_crop_is_scaled_down_to_one_that_can_be_read_again():
    assert decode(encoded(COLOUR.resize((1024, 2048)))).size == (512, 1024)
    assert decode(encoded(COLOUR.resize((8, 9000)))).size == (8, 1024)
