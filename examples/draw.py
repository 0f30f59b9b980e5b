"""Draws pedestrians, so that no real person's picture is in the repository.

`python examples/draw.py` draws this folder's pictures again. The tests draw their own with it.
"""

import random
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter

Colour = tuple[int, int, int]


class Outfit(NamedTuple):
    top: Colour
    trousers: Colour
    bag: Colour | None = None


OUTFITS = {
    "red": Outfit((196, 38, 42), (32, 36, 52)),
    "blue": Outfit((44, 98, 200), (206, 190, 150), bag=(40, 34, 30)),
    "green": Outfit((50, 150, 76), (92, 92, 98)),
    "yellow": Outfit((236, 204, 56), (52, 80, 140), bag=(150, 60, 40)),
    "white": Outfit((238, 238, 234), (140, 40, 110)),
    "black": Outfit((26, 26, 30), (228, 228, 222)),
}


def pedestrian(outfit: Outfit, seed: int) -> Image.Image:
    """A 64×128 crop. The seed picks the stride, the framing and the street."""
    rng = random.Random(f"{outfit}{seed}")
    wall, ground = rng.randint(140, 175), rng.randint(105, 135)
    image = Image.new("RGB", (256, 512), (wall, wall + rng.randint(-4, 6), wall - 8))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, rng.randint(200, 320), 256, 512), (ground, ground, ground + 4))
    x, y, stride = 128 + rng.randint(-14, 14), rng.randint(14, 36), rng.randint(4, 34)
    skin = (214, 168, 138)
    for side in (-1, 1):
        foot = x + side * (22 + stride)
        draw.line((x + side * 23, y + 230, foot, y + 440), outfit.trousers, 44)
        draw.ellipse((foot - 26, y + 432, foot + 26, y + 460), (36, 32, 32))
        hand = x + side * (62 + stride // 3)
        draw.line((x + side * 48, y + 92, hand, y + 228), outfit.top, 28)
        draw.ellipse((hand - 13, y + 222, hand + 13, y + 252), skin)
    draw.rectangle((x - 11, y + 60, x + 11, y + 84), skin)
    draw.rounded_rectangle((x - 52, y + 78, x + 52, y + 250), 22, outfit.top)
    draw.ellipse((x - 27, y, x + 27, y + 68), skin)
    draw.chord((x - 29, y - 4, x + 29, y + 58), 180, 360, (44, 32, 26))
    if outfit.bag:
        draw.line((x - 38, y + 82, x + 46, y + 200), outfit.bag, 9)
        draw.rounded_rectangle((x + 26, y + 190, x + 82, y + 262), 10, outfit.bag)
    return image.filter(ImageFilter.GaussianBlur(2)).reduce(4)


if __name__ == "__main__":
    here = Path(__file__).parent
    (here / "gallery").mkdir(exist_ok=True)
    for name, outfit in OUTFITS.items():
        pedestrian(outfit, seed=1).save(here / "gallery" / f"{name}.jpg", quality=92)
    pedestrian(OUTFITS["red"], seed=2).save(here / "query.jpg", quality=92)
