"""A stand-in for cameras that a model has not met: a test set's own, each spoilt in its own way.

It shares no code with the training augmentation, but its kinds of change are much the same, so it
flatters a model that was trained with those.
"""

import io
import random

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from model.datasets.samples import Sample

OCCLUDED = 0.15


def change(image: Image.Image, sample: Sample) -> Image.Image:
    """The same crop always changes alike: optics by its camera, framing by its file's name."""
    camera = random.Random(f"camera {sample.camera or sample.path.name}")
    shot = random.Random(f"shot {sample.path.name}")
    image = _reframe(image.resize((64, 128), Image.Resampling.BICUBIC), shot)
    if shot.random() < OCCLUDED:
        grey = shot.randint(40, 200)
        sides = (0, shot.randint(88, 108), 64, 128), (0, 0, shot.randint(12, 22), 128)
        image.paste((grey, grey, grey), shot.choice(sides))

    image = ImageEnhance.Color(image).enhance(camera.uniform(0.55, 1.35))
    gains = [camera.uniform(0.87, 1.13) for _ in "RGB"]
    gamma = 2 ** camera.uniform(-0.6, 0.6)
    curves = 255 * np.outer(gains, np.linspace(0, 1, 256) ** gamma).clip(0, 1)
    image = image.point(curves.round().astype(int).ravel().tolist())
    image = image.filter(ImageFilter.GaussianBlur(camera.uniform(0, 1)))
    width = camera.randint(32, 64)
    file = io.BytesIO()
    image.resize((width, 2 * width)).save(file, "JPEG", quality=camera.randint(30, 80))
    return Image.open(file).convert("RGB")


def _reframe(image: Image.Image, shot: random.Random) -> Image.Image:
    """Move each edge out by up to 15%, over a mirrored border, or in by up to 10%."""
    padded = Image.fromarray(np.pad(np.asarray(image), ((20, 20), (10, 10), (0, 0)), "reflect"))
    left, top, right, bottom = (side * shot.uniform(-0.1, 0.15) for side in (64, 128, 64, 128))
    return padded.resize(image.size, box=(10 - left, 20 - top, 74 + right, 148 + bottom))
