"""Write a CSV for each public data set whose labels are only in its files' names.

python -m benchmarks.listings DATA

DATA has any of the folders cuhk03, cuhk01 and ward. Each gets a CSV of its name beside it.
"""

import csv
import re
import sys
from collections.abc import Callable
from pathlib import Path

from model.datasets.samples import pictures_under

CUHK01_PEOPLE = 485  # the first half of the set

# For each set: a name's person and shot, and the camera that took that shot.
NAMES: dict[str, tuple[str, Callable[[int], int]]] = {
    "cuhk03": (r"(\d{4})_(\d\d)", lambda shot: shot // 5 + 1),
    "cuhk01": (r"(\d{4})(\d{3})", lambda shot: (shot + 1) // 2),
    "ward": (r"(\d{4})(\d{4})\d{4}", lambda shot: shot),
}


def write_listing(folder: Path) -> None:
    pattern, camera_of = NAMES[folder.name]
    with folder.with_suffix(".csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "person", "camera"])
        for path in pictures_under(folder):
            if not (name := re.fullmatch(pattern, path.stem)):
                sys.exit(f"{path} is not named as {folder.name}'s pictures are")
            if folder.name != "cuhk01" or int(name[1]) <= CUHK01_PEOPLE:
                camera = f"c{camera_of(int(name[2]))}"
                writer.writerow([path.relative_to(folder.parent), name[1], camera])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for set_name in NAMES:
        if Path(sys.argv[1], set_name).is_dir():
            write_listing(Path(sys.argv[1], set_name))
