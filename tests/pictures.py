import io
from functools import cache

from examples.draw import OUTFITS, pedestrian


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def drawn(name="red", seed=0):
    return pedestrian(OUTFITS[name], seed)


@cache
def crop(name="red", seed=0):
    return encoded(drawn(name, seed))


def files(*pictures):
    return [("image", ("crop", picture)) for picture in pictures]


def draw_people(folder, cameras=2, crops=3):
    """folder/PERSON/CAMERA/N.png for each outfit."""
    for name in OUTFITS:
        for number in range(cameras * crops):
            path = folder / name / f"cam{number % cameras}" / f"{number}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            drawn(name, number).save(path)
    return folder
