"""A model that costs nothing, for tests of what is around the network."""

import hashlib
import io
from dataclasses import replace

import numpy as np
from PIL import Image

from index.descriptors import unit
from model.runtime.embedder import Outputs


class HashEmbedder:
    """A random direction for each picture, and another for each `name`."""

    device, precision, batch_size, streams = "cpu", "fp32", 16, 1

    def __init__(self, bundled, name="hash", size=64):
        self.manifest = replace(
            bundled.manifest,
            id=name,
            height=8,
            width=8,
            vector_size=size,
            stripe_shape=(0, 0),
            stripe_share=0,
            calibration=None,
            colours={},
        )

    def embed(self, pixels):
        return Outputs.of([np.stack([self.vector(crop) for crop in pixels])], len(pixels))

    def vector(self, pixels):
        digest = hashlib.sha256(self.manifest.id.encode() + pixels.tobytes()).digest()
        return unit(np.random.default_rng(list(digest)).normal(size=self.manifest.vector_size))


def noise(seed, side=8):
    return np.random.default_rng(seed).integers(256, size=(side, side, 3), dtype=np.uint8)


def speck(seed, side=8):
    file = io.BytesIO()
    Image.fromarray(noise(seed, side)).save(file, "PNG")
    return file.getvalue()
