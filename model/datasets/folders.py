"""Labels from the names of files and folders."""

import re
from pathlib import Path

from model.datasets.samples import DISTRACTOR, Sample, pictures_under
from model.errors import ModelError

LABELLED_NAME = re.compile(r"(-1|\d+)_c(\d+)", re.IGNORECASE)
PUBLISHED_NAME = re.compile(r"(-1|\d{4})_c\d(s\d_\d{6}_\d\d|_f\d{7})\.", re.IGNORECASE)
JUNK = "-1"


def labels_in_name(path: Path) -> tuple[str, str] | None:
    """The person and camera of a name such as `0002_c1s1_000451_03.jpg`."""
    match = LABELLED_NAME.match(path.name)
    return (match[1], f"c{int(match[2])}") if match else None


def read_folder(folder: Path) -> list[Sample]:
    """Crops named as in Market-1501 and Duke, or else PERSON/crop or PERSON/CAMERA/crop."""
    paths = pictures_under(folder)
    if not paths:
        raise ModelError(f"{folder} holds no pictures")
    if all(path.parent == folder for path in paths):
        named = [_from_name(path) for path in paths]
        return [sample for sample in named if sample.person != JUNK]
    return [_from_folders(path, folder) for path in paths]


def _from_name(path: Path) -> Sample:
    labels = labels_in_name(path)
    if labels is None:
        raise ModelError(
            f"can't tell who is in {path}: put each person's crops in a folder of their own, "
            "or list them in a CSV with the columns path, person and camera"
        )
    person, camera = labels
    published_distractor = person == "0000" and PUBLISHED_NAME.match(path.name)
    return Sample(path, DISTRACTOR if published_distractor else person, camera)


def _from_folders(path: Path, root: Path) -> Sample:
    folders = path.relative_to(root).parts[:-1]
    if not folders:
        raise ModelError(f"{path} is in no person's folder: move it into one, or out of {root}")
    if len(folders) > 1:
        return Sample(path, folders[0], folders[1].casefold())
    labels = labels_in_name(path)
    return Sample(path, folders[0], labels[1] if labels else None)
