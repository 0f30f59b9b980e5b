"""Cameras unlike any that training shows: other lamps, infrared, noise, and a steep view.

`--changed-cameras` stays within the kinds of change that augmentation makes. These don't.
"""

import zlib

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from model.datasets.samples import Sample

GREY = (0.3, 0.6, 0.1)
# For each camera: how it mixes red, green and blue; its noise; and how far its view tapers.
CAMERAS: dict[str, tuple[ArrayLike, float, float]] = {
    "c1": (np.eye(3), 0, 0.2),  # from above
    "c2": (((0.9, 0.25, 0), (0.25, 0.55, 0), (0, 0.1, 0.3)), 3, 0),  # sodium lamps
    "c3": (((0.6, 0.1, 0), (0.05, 0.95, 0.1), (0, 0.25, 0.55)), 3, 0),  # fluorescent tubes
    "c4": ((GREY, GREY, GREY), 6, 0),  # infrared
    "c5": (np.diag((0.35, 0.45, 0.7)), 6, 0.1),  # dusk
    "c6": (((0.8, 0.3, 0.1), (0.2, 0.5, 0.1), (0.3, 0.2, 0.7)), 0, 0),  # no infrared filter
}


def at_strange_site(crop: Image.Image, sample: Sample) -> Image.Image:
    mix, noise, taper = CAMERAS[sample.view]
    width, height = crop.size
    feet = (-taper * width, height, (1 + taper) * width, height)
    pixels = np.asarray(
        crop.transform(
            crop.size, Image.Transform.QUAD, (0, 0, *feet, width, 0), Image.Resampling.BILINEAR
        )
    )
    grain = np.random.default_rng(zlib.crc32(sample.path.name.encode())).normal(size=pixels.shape)
    seen = pixels @ np.transpose(mix) + noise * grain
    return Image.fromarray(seen.clip(0, 255).astype(np.uint8))
