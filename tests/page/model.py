"""A made-up model for drawn people, so that the page's tests hold whatever the bundled model is."""

from dataclasses import replace

import numpy as np

from examples.draw import OUTFITS, Outfit, pedestrian
from examples.walkers import crowd
from index.descriptors import unit
from index.looks import usual_distances
from index.scoring.clothing import Colours
from model.runtime.embedder import Outputs
from model.runtime.resizing import to_pixels
from tests.hash_model import HashEmbedder

HEIGHT, WIDTH, SIZE = 64, 32, 64
LIMITS = {"sure": 0.45, "possible": 0.7}
TOP, TROUSERS = (25, 12), (39, 12)  # pixels that a drawn person's clothes cover, and no bag
FREQUENCIES = np.random.default_rng(0).normal(size=(3, SIZE // 4)) / 45


def features(colour):
    """Like colours get like unit vectors, and unlike ones get nearly orthogonal ones."""
    angles = np.asarray(colour) @ FREQUENCIES
    return unit(np.concatenate([np.sin(angles), np.cos(angles)])).astype(np.float32)


class OutfitEmbedder(HashEmbedder):
    """Half of a vector is the top's colour, and half is that of the trousers."""

    def __init__(self, bundled):
        super().__init__(bundled, "outfits", SIZE)
        shapes = {"height": HEIGHT, "width": WIDTH, "stripe_shape": (8, SIZE // 2)}
        self.manifest = replace(self.manifest, stripe_share=0.1, **shapes)
        self.manifest = replace(self.manifest, **self._learn())

    def embed(self, pixels):
        tops, trousers = (
            np.stack([features(crop[at]) for crop in pixels]) for at in (TOP, TROUSERS)
        )
        noise = np.stack([self.vector(crop) for crop in pixels])
        vectors = unit(np.hstack([tops, trousers]) + 0.2 * noise).astype(np.float32)
        stripes = np.stack([tops] * 4 + [trousers] * 4, axis=1)
        return Outputs(vectors, stripes, np.empty((len(pixels), 0, 5), np.float32))

    def _learn(self):
        """Its calibration and the colours of tops, from every top with every pair of trousers."""
        legs = sorted({outfit.trousers for outfit in [*crowd(), *OUTFITS.values()]})
        tops = {top: "other" for top, *_ in crowd()} | {o.top: n for n, o in OUTFITS.items()}
        outfits = [Outfit(top, trousers) for top in tops for trousers in legs]
        pixels = [to_pixels(pedestrian(o, 0), HEIGHT, WIDTH, self.manifest.resize) for o in outfits]
        vectors, people = self.embed(pixels).vectors, np.arange(len(outfits)).astype(str)
        colours, _ = Colours.learn(vectors, np.array([tops[o.top] for o in outfits]), people)
        stranger, lookalike = usual_distances(1 - vectors @ vectors.T)
        return {
            "calibration": {"stranger": stranger, "lookalike": lookalike, "limits": LIMITS},
            "colours": {"upper": replace(colours, offered=sorted(OUTFITS)).saved()},
        }
