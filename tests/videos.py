"""Videos of two coloured blocks that walk past each other, drawn by code."""

import io
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
from PIL import Image

START = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
SIZE = (320, 240)
RED, GREEN, BLUE = (220, 30, 30), (30, 220, 30), (30, 30, 220)


def boxes(number):
    """Returns each walker's box in a frame, which is counted from 1."""
    step = 2 * (number % 120)
    return {RED: (10 + step, 20, 50 + step, 100), GREEN: (270 - step, 140, 310 - step, 220)}


def scene(number, size=SIZE):
    image = Image.new("RGB", SIZE, (110, 110, 110))
    for colour, box in boxes(number).items():
        image.paste(colour, box)
    return image.resize(size)


def write_video(
    path, numbers=range(1, 61), fps=30, size=SIZE, codec="libx264", first=0, edit=None, draw=scene
):
    """`first` is the first frame's time stamp in frames. `edit` may change or drop a packet."""
    with av.open(path, "w") as video:
        pixels = {"mjpeg": "yuvj420p", "ffv1": "bgr0"}.get(codec, "yuv420p")
        stream = video.add_stream(codec, fps, width=size[0], height=size[1], pix_fmt=pixels)
        stream.cctx.gop_size = 15
        stream.cctx.bit_rate = 0 if codec == "libx264" else 2_000_000
        if codec == "libx264":
            stream.cctx.options = {"preset": "superfast", "x264-params": "b-adapt=0:threads=1"}
        packets = []
        for place, number in enumerate(numbers):
            frame = av.VideoFrame.from_image(draw(number, size))
            frame.pts, frame.time_base = first + place, Fraction(1, fps)
            packets += stream.encode(frame)
        for packet in packets + stream.encode():
            if (packet := edit(packet) if edit else packet) is not None:
                video.mux(packet)
    return path


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def ruined(packet):
    """Returns a packet of the same time whose bytes mean nothing."""
    other = av.Packet(b"\x00\x00\x00\x01\x1f" + b"\xff" * 20)
    other.stream, other.time_base = packet.stream, packet.time_base
    other.pts, other.dts = packet.pts, packet.dts
    return other


def number_shown(frame):
    """Reads a frame's true number from where its red walker is."""
    pixels = frame.scaled(SIZE).astype(int)
    left = np.flatnonzero(pixels[60, :, 0] - pixels[60, :, 1] > 95)[0]
    return round((left - 10) / 2)


def colour_of(picture):
    """Returns the walker's colour that fills a crop, or None."""
    mean = np.asarray(Image.open(io.BytesIO(picture))).mean(axis=(0, 1))
    return next((c for c in (RED, GREEN) if np.abs(mean - c).max() < 35), None)
