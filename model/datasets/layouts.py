"""Which of a data set's crops train, and which test."""

from collections import Counter
from itertools import chain
from pathlib import Path

from model.datasets.folders import labels_in_name, read_folder
from model.datasets.samples import DISTRACTOR, Sample, is_hidden
from model.datasets.table import read_table
from model.errors import ModelError

SPLIT_FOLDERS = {
    "train": ("bounding_box_train", "train"),
    "query": ("query",),
    "gallery": ("bounding_box_test", "gallery", "test"),
}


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
    splits = _read(source, tuple(SPLIT_FOLDERS))
    samples = splits.get("train") or chain(*splits.values())
    return [sample for sample in samples if sample.person != DISTRACTOR]


def pick_queries(gallery: list[Sample]) -> list[Sample]:
    """Where a set names no queries: each person's first crop from each camera."""
    counts = Counter(sample.person for sample in gallery)
    firsts = {(sample.person, sample.camera): sample for sample in reversed(gallery)}
    return [s for s in reversed(firsts.values()) if s.person != DISTRACTOR and counts[s.person] > 1]


def _read(source: Path, wanted: tuple[str, ...]) -> dict[str, list[Sample]]:
    """The wanted splits, or every crop under "" if the set has no splits."""
    if source.is_file():
        return read_table(source)
    if not source.is_dir():
        raise ModelError(f"there is no folder or CSV file {source}")
    folders = {p.name.lower(): p for p in source.iterdir() if p.is_dir() and not is_hidden(p.name)}
    splits = {
        split: folders[name]
        for split, names in SPLIT_FOLDERS.items()
        for name in reversed(names)
        if name in folders
    }
    if any(map(_is_split, splits.values())):
        return {split: read_folder(splits[split]) for split in wanted if split in splits}
    if len(folders) == 1:  # an unpacked archive's outer folder
        (inner,) = folders.values()
        if any(p.is_dir() for p in inner.iterdir()):
            return _read(inner, wanted)
    return {"": read_folder(source)}


def _is_split(folder: Path) -> bool:
    """As opposed to the folder of a person who is called "test"."""
    return any(path.is_dir() or labels_in_name(path) for path in folder.iterdir())
