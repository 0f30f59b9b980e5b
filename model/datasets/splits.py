"""Which of a data set's folders are its splits, as opposed to people."""

import re
from itertools import product
from pathlib import Path

from model.datasets.folders import labels_in_name
from model.datasets.samples import holds_pictures, subfolders
from model.errors import ModelError
from model.names import name_key

WORDS = {  # in order of precedence, so that `test_query` is the query split
    "query": {"query", "queries", "probe", "probes", "occluded_body_images"},
    "gallery": {"gallery", "whole_body_images"},
    "train": {"train", "training", "trainval", "trainset"},
    "test": {"test", "testing", "testset"},
    "val": {"val", "valid", "validation"},
}
# Where several folders could be one split, as `query` and `gt_query` could, these names win.
USUAL = ("bounding_box_train", "bounding_box_test", "train", "query", "gallery", "test", "val")
# Words that say nothing of a person, as in `bbox_train` or `mask_test_v2`.
FILLERS = {"bounding", "box", "bbox", "mask", "v", "image", "images", "crops", "data", "set", "all"}


def split_named(name: str) -> str | None:
    """Return the split that a word of this name stands for, if any."""
    words = {*_words(name), name.lower()}
    return next((split for split, spellings in WORDS.items() if words & spellings), None)


def split_folders(root: Path) -> dict[str, Path]:
    """Return the folder of each split, or nothing if the folders in `root` are not splits."""
    folders = subfolders(root)
    named = [folder for folder in folders if split_named(folder.name) and holds_pictures(folder)]
    if not _are_splits(named, [folder for folder in folders if folder not in named]):
        return {}
    rivals: dict[str, list[Path]] = {}
    for folder in named:
        rivals.setdefault(split_named(folder.name) or "", []).append(folder)
    splits = {split: _choose(split, found) for split, found in rivals.items()}
    if "test" in splits and "gallery" in (inner := split_folders(splits["test"])):
        return splits | inner  # test/query and test/gallery
    return splits


def is_clearly_split(folder: Path) -> bool:
    """Say whether its name is a split's and nothing more, and it holds more than plain crops."""
    others = set(_words(folder.name)).difference(FILLERS, *WORDS.values())
    return split_named(folder.name) is not None and not others and _is_labelled(folder)


def _are_splits(named: list[Path], others: list[Path]) -> bool:
    """One name proves little, as a person's folder may be called `test` or `train driver`."""
    labelled = [folder for folder in named if _is_labelled(folder)]
    clear = [folder for folder in labelled if is_clearly_split(folder)]
    if not any(map(holds_pictures, others)):
        return len(_kinds(named)) > 1 or bool(labelled)
    if len(_kinds(clear)) > 1 or {"train", "test"} <= {folder.name.lower() for folder in named}:
        return True
    likely = labelled if len(_kinds(labelled)) > 1 else clear
    if _kinds(likely) <= {"val"}:
        return False
    for folder, other in product(likely, others):
        if {each.name for each in subfolders(folder)} & {each.name for each in subfolders(other)}:
            raise ModelError(
                f"{folder} could be a split, or a person as {other.name} seems to be: "
                "give that folder itself if it is a split, and otherwise rename it"
            )
    return True


def _kinds(folders: list[Path]) -> set[str | None]:
    return {split_named(folder.name) for folder in folders}


def _choose(split: str, folders: list[Path]) -> Path:
    usual = (folder for name in USUAL for folder in folders if folder.name.lower() == name)
    if chosen := folders[0] if len(folders) == 1 else next(usual, None):
        return chosen
    names = " and ".join(folder.name for folder in folders)
    raise ModelError(
        f"in {folders[0].parent}, {names} could each be the {split} split: rename one to {split}"
    )


def _is_labelled(folder: Path) -> bool:
    return any(map(labels_in_name, folder.iterdir())) or bool(subfolders(folder))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name_key(name))
