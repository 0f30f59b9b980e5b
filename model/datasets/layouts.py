"""Which of a data set's crops train, and which test."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

from model.datasets.folders import labels_in_name, read_folder
from model.datasets.lists import read_list, split_lists
from model.datasets.refusals import check_folders, check_people
from model.datasets.samples import DISTRACTOR, Sample, holds_pictures, subfolders
from model.datasets.splits import is_clearly_split, split_folders
from model.datasets.table import read_table
from model.errors import ModelError
from model.names import name_key

Splits = dict[str, list[Sample]]

GALLERIES = ("gallery", "test", "val")  # the first of these that a set has is its gallery
SETS_WITHIN = 3  # how many folders down to look for data sets that lie side by side


def read_training_set(source: Path) -> list[Sample]:
    splits = _read(source, ("train",))
    samples = splits.get("train", splits.get("", []))
    if not samples:
        raise ModelError(f"{source} has no train split")
    return [sample for sample in samples if sample.person != DISTRACTOR]


def read_test_set(source: Path) -> tuple[list[Sample], list[Sample]]:
    """The queries and the gallery."""
    splits = _read(source, ("query", "gallery"))
    if "query" in splits and "gallery" in splits:
        return splits["query"], splits["gallery"]
    gallery = splits.get("gallery", splits.get("", []))
    if not gallery:
        raise ModelError(f"{source} has no gallery split")
    return pick_queries(gallery), gallery


def read_calibration_set(source: Path) -> list[Sample]:
    """A test split is used only where there is no other, so that it stays fit to measure on."""
    splits = _read(source, ("train",))
    samples = splits.get("train") or splits.get("")
    samples = samples or list(chain(*_read(source, ("query", "gallery")).values()))
    return [sample for sample in samples if sample.person != DISTRACTOR]


def pick_queries(gallery: list[Sample]) -> list[Sample]:
    """Where a set names no queries: each person's first crop from each camera."""
    counts = Counter(sample.person for sample in gallery)
    firsts = {(sample.person, sample.camera): sample for sample in reversed(gallery)}
    return [s for s in reversed(firsts.values()) if s.person != DISTRACTOR and counts[s.person] > 1]


def _read(source: Path, wanted: tuple[str, ...]) -> Splits:
    """Read the wanted splits, or every crop under "" if the set has no splits."""
    if source.is_file():
        splits = _with_gallery(read_table(source))
        return {split: splits[split] for split in ("", *wanted) if split in splits}
    if not source.is_dir():
        raise ModelError(f"there is no folder or CSV file {source}")
    return _spelt_alike(_read_folders(source, wanted))


def _read_folders(root: Path, wanted: tuple[str, ...]) -> Splits:
    folders, lists = _with_gallery(split_folders(root)), split_lists(root)
    if folders or lists:
        return {
            split: read_list(lists[split], split, folders)
            if split in lists
            else _read_people(folders[split])
            for split in wanted
            if split in lists or split in folders
        }
    inner = [folder for folder in subfolders(root) if holds_pictures(folder)]
    if len(inner) == 1 and not any(map(labels_in_name, root.iterdir())):
        return _read_folders(inner[0], wanted)  # an unpacked archive's outer folder
    return {"": _read_people(root)}


def _read_people(folder: Path) -> list[Sample]:
    if sets := _sets_within(folder, SETS_WITHIN):
        names = " or ".join(str(each.relative_to(folder)) for each in sets[:5])
        raise ModelError(f"{folder} holds data sets, not people: pick {names}, as in {sets[0]}")
    check_folders(folder)
    samples = read_folder(folder)
    check_people(folder, samples)
    return samples


def _sets_within(root: Path, depth: int) -> list[Path]:
    """Find the folders below `root` that have splits, such as CUHK03-NP's `detected`."""
    found = []
    for folder in subfolders(root) if depth else ():
        if any(map(is_clearly_split, subfolders(folder))):
            found.append(folder)
        else:
            found += _sets_within(folder, depth - 1)
    return found


def _with_gallery[T](splits: dict[str, T]) -> dict[str, T]:
    name = next((name for name in GALLERIES if name in splits), None)
    return splits | {"gallery": splits[name]} if name else splits


def _spelt_alike(splits: Splits) -> Splits:
    """Give folders with the same name, such as `query/Ann` and `gallery/ann`, one spelling."""
    people = dict.fromkeys(sample.person for sample in chain(*splits.values()))
    first = {name_key(person): person for person in reversed(people)}
    spelling = {person: first[name_key(person)] for person in people}
    return {
        split: [replace(sample, person=spelling[sample.person]) for sample in samples]
        for split, samples in splits.items()
    }
