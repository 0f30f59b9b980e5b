"""A detector's loose boxes in a crowd: each crop is shrunk into another, at a known place."""

import random
from dataclasses import dataclass

from PIL import Image

from model.datasets.samples import Sample
from model.runtime.pictures import read_crop

SIZE = (128, 256)
SCALES = (0.6, 0.9)


def box_of(sample: Sample) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in a picture of SIZE. The file's name decides them."""
    shot = random.Random(f"box {sample.path.name}")
    scale = shot.uniform(*SCALES)
    width, height = (round(scale * side) for side in SIZE)
    x, y = shot.randint(0, SIZE[0] - width), shot.randint(0, SIZE[1] - height)
    return x, y, x + width, y + height


@dataclass(frozen=True)
class Loosen:
    backgrounds: list[Sample]

    def __call__(self, crop: Image.Image, sample: Sample) -> Image.Image:
        behind = random.Random(f"behind {sample.path.name}").choice(self.backgrounds)
        scene = read_crop(behind.path).resize(SIZE)
        left, top, right, bottom = box_of(sample)
        scene.paste(crop.resize((right - left, bottom - top)), (left, top))
        return scene
