"""JPEG files that stop without their end marker, as some cameras write them."""

import re
from collections.abc import Iterator
from contextlib import suppress

import simplejpeg

END = b"\xff\xd9"
PROGRESSIVE_FRAME = b"\xff\xc2"
SCAN = b"\xff\xda"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # other than those that lie within a scan
COEFFICIENTS = 64  # of each 8×8 block


def has_end(data: bytes) -> bool:
    """Say whether the picture has its end marker. Other data, such as a video, may follow it."""
    return data.endswith(END) or any(marker == END for marker, _ in _segments(data))


def with_end(data: bytes) -> bytes:
    """Add the end marker. Raise ValueError if the marker is not all that the file lacks.

    Pillow hides libjpeg's warning that the data ran out and fills the rest with grey, so a decoder
    that stops at that warning makes the check. Zeros may pad the file.
    """
    for body in (data, data.rstrip(b"\0")):
        with suppress(ValueError):
            simplejpeg.decode_jpeg(body + END, min_height=1, min_width=1, strict=True)
            if _has_every_scan(body):
                return body + END
    raise ValueError("the file ends before its last pixels")


def _has_every_scan(data: bytes) -> bool:
    """A progressive file that is cut between two scans decodes without a warning, but blurred."""
    missing: set[tuple[int, int]] = set()  # pairs of a colour component and a coefficient
    for marker, header in _segments(data):
        if marker == PROGRESSIVE_FRAME:
            missing = {(part, k) for part in header[6::3] for k in range(COEFFICIENTS)}
        elif marker == SCAN:
            first, last, bits = header[-3:]
            if bits & 0x0F == 0:  # this scan holds its coefficients' lowest bit
                missing -= {(part, k) for part in header[1:-3:2] for k in range(first, last + 1)}
    return not missing


def _segments(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each marker with its segment's content. A thumbnail's own markers are passed over."""
    at = 0
    while found := MARKER.search(data, at):
        start = found.end()
        at = start + int.from_bytes(data[start : start + 2])
        yield found[0], data[start + 2 : at]
