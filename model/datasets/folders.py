"""Labels from the names of files and folders."""

import re
from pathlib import Path

from model.datasets.samples import DISTRACTOR, Sample, pictures_under
from model.errors import ModelError
from model.names import name_key

# Each pattern's two groups are the person and the camera.
LABELLED_NAME = re.compile(r"(-1|\d+)_c(\d+)", re.IGNORECASE)
MARS_NAME = re.compile(r"(?:00(?=-))?(-1|\d{4})C(\d)[TF]\d{4}")  # early DukeMTMC-VideoReID too
MSMT17_NAME = re.compile(r"(\d{4})_\d{3}_(\d\d)_\d{4}[a-z]+_")

PUBLISHED_NAME = re.compile(r"(-1|\d{4})_c\d(s\d_\d{6}_\d\d|_f\d{7})\.", re.IGNORECASE)
JUNK = "-1"


def labels_in_name(path: Path) -> tuple[str, str] | None:
    """Return the person and camera of a name such as `0002_c1s1_000451_03.jpg`."""
    name = path.name
    match = LABELLED_NAME.match(name) or MARS_NAME.match(name) or MSMT17_NAME.match(name)
    return (match[1], f"c{int(match[2])}") if match else None


def read_folder(folder: Path) -> list[Sample]:
    """Read crops that are named as in Market-1501, or else PERSON/crop or PERSON/CAMERA/crop."""
    paths = pictures_under(folder)
    if not paths:
        raise ModelError(f"{folder} holds no pictures")
    if all(path.parent == folder for path in paths):
        samples = [_from_name(path) for path in paths]
    else:
        samples = [_from_folders(path, folder) for path in paths]
    return [sample for sample in samples if sample.person != JUNK]


def _from_name(path: Path) -> Sample:
    labels = labels_in_name(path)
    if labels is None:
        raise ModelError(
            f"can't tell who is in {path}: put each person's crops in a folder of their own, "
            "or list them in a CSV with the columns path, person and camera"
        )
    person, camera = labels
    has_distractors = PUBLISHED_NAME.match(path.name) or MARS_NAME.match(path.name)
    return Sample(path, DISTRACTOR if person == "0000" and has_distractors else person, camera)


def _from_folders(path: Path, root: Path) -> Sample:
    folders = path.relative_to(root).parts[:-1]
    if not folders:
        raise ModelError(f"{path} is in no person's folder: move it into one, or out of {root}")
    person, *below = folders
    labels = labels_in_name(path)
    if labels and labels[0] == person.replace("00-1", JUNK) and all(map(str.isdigit, below)):
        return _from_name(path)  # a published set, in which a numbered subfolder is a tracklet
    if below:
        return Sample(path, person, name_key(below[0]))
    return Sample(path, person, labels[1] if labels else None)
