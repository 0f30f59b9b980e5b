"""Splits that are listed in text files, as MSMT17's are: a path and a person on each line."""

import os
import re
from pathlib import Path

from model.datasets.folders import labels_in_name
from model.datasets.samples import Sample
from model.errors import ModelError

ROW = re.compile(r"(.+?)\s+(\d+)")
# Each list's paths start from the folder of the first of these splits that the set has.
FOLDERS = {"train": ("train",), "query": ("query", "test"), "gallery": ("gallery", "test")}


def split_lists(root: Path) -> dict[str, Path]:
    """Return the list of each split that has one. The published protocol ignores `list_val.txt`."""
    return {split: file for split in FOLDERS if (file := root / f"list_{split}.txt").is_file()}


def read_list(file: Path, split: str, folders: dict[str, Path]) -> list[Sample]:
    """Read one split's list. `folders` holds the folder of each of the set's splits."""
    starts = [*(folders[name] for name in FOLDERS[split] if name in folders), file.parent]
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ModelError(f"{file} is not UTF-8 text") from None
    samples: dict[Path, Sample] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        if not (row := ROW.fullmatch(line.strip())):
            raise ModelError(f"{place}: a row is a picture's path, a space and a person's number")
        paths = [start / row[1].replace("\\", "/") for start in starts]
        if not (path := next(filter(os.path.isfile, paths), None)):
            raise ModelError(f"{place}: there is no file {paths[0]}")
        labels = labels_in_name(path)
        sample = Sample(path, f"{int(row[2]):04}", labels[1] if labels else None)
        if samples.setdefault(path, sample) != sample:
            raise ModelError(f"{place}: {row[1]} was listed before, as another person")
    if not samples:
        raise ModelError(f"{file} lists no crops")
    return [samples[path] for path in sorted(samples)]
