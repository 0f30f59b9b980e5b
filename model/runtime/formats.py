"""The picture formats that are read, and the names of common ones that are not."""

import re

from pillow_heif import register_heif_opener

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "TIFF")  # as Pillow calls them
FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, HEIC, BMP or TIFF"

# The last line's formats are not read. They count as pictures so that they are refused by name,
# and not passed over as other files are.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff"}
    | {".avif", ".heic", ".heif", ".hif"}
    | {".gif", ".jxl", ".jp2", ".j2k", ".ppm", ".pgm", ".pnm"}
)

UNREAD = {  # by how the file starts
    "a GIF": rb"GIF8[79]a",
    "a JPEG XL picture": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a JPEG 2000 picture": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "a Netpbm picture (PPM, PGM or PBM)": rb"P[1-7]\s",
    "a QOI picture": rb"qoif",
    "an ICO icon": rb"\0\0\x01\0[^\0]\0",
    "a Photoshop document (PSD)": rb"8BPS",
    "a PDF document": rb"%PDF-",
    "a PostScript document (EPS)": rb"%!PS",
    "an SVG drawing": rb"(<[?!][^>]*>|\s)*<svg",
    "an MP4 or QuickTime video": rb"....ftyp(isom|iso\d|mp4|qt|M4V|avc1|3gp)",
    "an AVI video": rb"RIFF....AVI ",
    "a Matroska or WebM video": rb"\x1a\x45\xdf\xa3",
}


def why_unread(data: bytes) -> str:
    """Say what a file is when none of the formats' decoders recognises it."""
    for name, start in UNREAD.items():
        if re.match(start, data[:1024], re.DOTALL):
            return f"the file is {name}, which is not read; save the picture as {FORMAT_NAMES}"
    return f"the file is not a whole {FORMAT_NAMES} picture"
