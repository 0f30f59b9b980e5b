"""Layouts that look like a folder for each person but are not, and so are refused by name."""

import re
from pathlib import Path

from model.datasets.folders import PUBLISHED_NAME, labels_in_name
from model.datasets.samples import Sample, by_person, subfolders
from model.errors import ModelError

USE_CSV = "list the crops in a CSV with the columns path, person and camera"
KNOWN = {  # A folder has a layout if each of that layout's patterns finds something in it.
    "PRID 2011": ("single_shot/cam_a", "multi_shot/cam_a"),
    "iLIDS-VID": ("images/cam1", "sequences/cam1"),
    "VIPeR": ("cam_a/000_*.bmp", "cam_b/000_*.bmp"),
    "SYSU-MM01": ("cam1", "exp/*_id.txt"),
    "RegDB": ("Thermal/*/", "Visible/*/"),
    "PRCC's test split": ("A/*/cropped_*", "C/*/cropped_*"),
    "CUHK02": ("P1/cam1/[0-9][0-9][0-9]_*.png", "P2/cam2/[0-9][0-9][0-9]_*.png"),
    "CUHK03 as torchreid unpacks it": ("images_detected", "images_labeled"),
    "a detector's training set": ("images", "labels/*.txt"),
}
CAMERA_NAME = re.compile(r"cam(era)?([ _-]?\d+|[ _-][a-z])|cam[ab]", re.IGNORECASE)
MOST_CAMERAS = 30  # more than any common data set has


def check_folders(root: Path) -> None:
    """Refuse a folder whose subfolders' names show that they are not people."""
    for name, patterns in KNOWN.items():
        if all(any(root.glob(pattern)) for pattern in patterns):
            raise ModelError(f"{root} has the layout of {name}, which is not read: {USE_CSV}")
    cameras = [folder.name for folder in subfolders(root) if CAMERA_NAME.fullmatch(folder.name)]
    if len(cameras) > 1:
        raise ModelError(
            f"{root} has a folder for each camera ({cameras[0]}, {cameras[1]}), "
            f"not for each person: arrange it as PERSON/CAMERA/crop, or {USE_CSV}"
        )


def check_people(root: Path, samples: list[Sample]) -> None:
    """Refuse crops whose own names or subfolders show that their top folders are not people."""
    people = by_person(samples)
    if people and all(len(_people_named(crops)) > 1 for crops in people.values()):
        raise ModelError(
            f"by its files' names, each folder in {root} holds several people: "
            f"give one of those folders, or {USE_CSV}"
        )
    cameras = [{crop.camera for crop in crops} for crops in people.values()]
    if cameras and min(map(len, cameras)) > max(len(people), MOST_CAMERAS):
        raise ModelError(
            f"{root} has a few folders that each hold many, so it seems to be CAMERA/PERSON/crop: "
            f"arrange it as PERSON/CAMERA/crop, or {USE_CSV}"
        )


def _people_named(crops: list[Sample]) -> set[str]:
    published = (crop.path for crop in crops if PUBLISHED_NAME.match(crop.path.name))
    return {labels[0] for labels in map(labels_in_name, published) if labels}
