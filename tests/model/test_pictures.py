import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from model.runtime.formats import FORMATS
from model.runtime.pictures import (
    BACKGROUND,
    PictureError,
    PictureTooLargeError,
    decode,
    decode_with_box,
)
from tests.pictures import drawn, encoded

COLOUR = drawn("blue")
GREY = COLOUR.convert("L")
QUALITY = {format: {"quality": 95} for format in ("JPEG", "WEBP", "AVIF", "HEIF")}


def deep(white, dtype=np.uint16):
    return Image.fromarray((np.asarray(GREY) / 255 * white).astype(dtype))


def turned(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    lying = COLOUR.transpose(Image.Transpose.ROTATE_90)
    return encoded(lying, format, exif=exif.tobytes(), **QUALITY.get(format, {}))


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
} | {f"turned {format}": (COLOUR, turned(format)) for format in FORMATS if format != "BMP"}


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
        ((0, 0, 129, 128), "mostly outside the 64×128 picture"),
        ((-90, -90, -10, -10), "mostly outside"),
        ((-1e308, 0, 1e308, 20), "mostly outside"),
        ((30, 10, 20, 90), "x1 < x2"),
        ((0.1, 0.1, 0.9, 0.9), "1×1 pixels"),
    ],
)
def test_a_bad_box_is_refused(box, cause):
    with pytest.raises(PictureError, match=cause):
        decode(encoded(COLOUR), box)


@pytest.mark.parametrize(
    ("box", "cut"),
    [
        (None, None),
        ((-0.4, 32, 64, 128), (0, 32, 64, 128)),
        ((0, 32, 64, 128.00002), (0, 32, 64, 128)),
        ((10.6, -20, 70, 99.2), (10, 0, 64, 100)),
        ((0, 0, 128, 128), (0, 0, 64, 128)),
    ],
)
def test_a_box_that_overhangs_is_clipped(box, cut):
    decoded = decode_with_box(encoded(COLOUR), box)
    assert (decoded.box, decoded.image.tobytes()) == (cut, COLOUR.crop(cut).tobytes())


@given(st.integers(-40, 70), st.integers(-60, 130), st.integers(16, 90), st.integers(16, 160))
def test_a_box_is_refused_only_if_most_of_its_pixels_are_outside(x, y, width, height):
    inside = [
        (column, row)
        for column in range(x, x + width)
        for row in range(y, y + height)
        if 0 <= column < 64 and 0 <= row < 128
    ]
    data, box = SAVED["bmp"][1], (x, y, x + width, y + height)
    if 2 * len(inside) < width * height:
        with pytest.raises(PictureError, match="mostly outside"):
            decode(data, box)
    else:
        assert decode_with_box(data, box).box == (*inside[0], inside[-1][0] + 1, inside[-1][1] + 1)


JPEGS = {
    "baseline": encoded(COLOUR, "JPEG"),
    "grey": encoded(GREY, "JPEG", optimize=True),
    "cmyk": SAVED["cmyk"][1],
    "progressive": SAVED["progressive"][1],
    "restarts": encoded(COLOUR, "JPEG", restart_marker_rows=1),
    "thumbnail": encoded(COLOUR, "JPEG", comment=encoded(GREY.resize((8, 8)), "JPEG")),
}


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize(
    "ending", [b"", b"\xff", bytes(500), b"\xff\xd9 a video \xff\xda"], ids=len
)
def test_a_jpeg_with_every_pixel_is_read_however_it_ends(name, ending):
    assert decode(JPEGS[name][:-2] + ending).tobytes() == decode(JPEGS[name]).tobytes()


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("filled", [False, True])
def test_a_jpeg_that_lacks_pixels_is_refused(name, filled):
    data = JPEGS[name]
    markers = [place for place in range(len(data) - 2) if data[place] == 0xFF]
    for length in [*markers, *range(1, len(data) - 20, 37)]:
        with pytest.raises(PictureError, match=r"cut short|not a whole|empty"):
            decode(data[:length].ljust(len(data) * filled, b"\0"))


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_file_is_refused(format):
    data = encoded(COLOUR, format)
    with pytest.raises(PictureError, match=r"cut short|not a whole"):
        decode(data[: len(data) * 2 // 3])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not a whole JPEG"),
        (encoded(COLOUR, "GIF"), "is a GIF"),
        (encoded(COLOUR, "EPS"), "is a PostScript"),
        (encoded(COLOUR, "PDF"), "is a PDF"),
        (encoded(COLOUR, "JPEG2000"), "is a JPEG 2000"),
        (encoded(COLOUR, "PPM"), "PPM"),
        (encoded(COLOUR, "ICO"), "ICO"),
        (b'<?xml version="1.0"?>\n<svg/>', "is an SVG"),
        (b"\0\0\0\x20ftypisom" + bytes(20), "is an MP4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name(data, cause):
    with pytest.raises(PictureError, match=cause):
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
