"""Labels from a CSV of path, person and camera, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from model.datasets.samples import Sample
from model.errors import ModelError

SEPARATORS = ",;\t|"
HEADINGS = {
    "path": {"path", "file", "filename", "filepath", "image", "imagepath", "img", "imgpath"},
    "person": {"person", "personid", "pid", "identity", "label"},
    "camera": {"camera", "cameraid", "cam", "camid"},
    "split": {"split"},
}
SPLITS = ("train", "query", "gallery")


def read_table(table: Path) -> dict[str, list[Sample]]:
    """Samples by split, or under "" without that column. Paths start at the CSV's folder."""
    splits: dict[str, dict[Path, Sample]] = {}
    for line, row in _rows(table):
        place = f"{table}, line {line}"
        for column in ("path", "person"):
            if not row[column]:
                raise ModelError(f"{place}: the {column} is empty")
        path = table.parent / row["path"].replace("\\", "/")
        if not path.is_file():
            raise ModelError(f"{place}: there is no file {path}")
        split = row.get("split", "").lower()
        split = "gallery" if split == "test" else split
        if "split" in row and split not in SPLITS:
            raise ModelError(f"{place}: the split is {split!r}, not one of {', '.join(SPLITS)}")
        sample = Sample(path, row["person"].casefold(), row.get("camera", "").casefold() or None)
        if splits.setdefault(split, {}).setdefault(path, sample) != sample:
            raise ModelError(f"{place}: {row['path']} was listed before, with other labels")
    if not splits:
        raise ModelError(f"{table} lists no crops")
    return {split: [found[path] for path in sorted(found)] for split, found in splits.items()}


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header, which is the first line to name both a path and a person."""
    try:
        lines = io.StringIO(table.read_text("utf-8-sig")).readlines()
        for start, line in enumerate(lines):
            for separator in SEPARATORS:
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                columns = _columns(header, table)
                if columns:
                    yield from _body(lines, start + 1, separator, columns)
                    return
    except UnicodeDecodeError:
        raise ModelError(f'{table} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except csv.Error as error:
        raise ModelError(f"{table} is not a CSV file: {error}") from None
    raise ModelError(f"{table} has no header row that names the columns path and person")


def _columns(header: list[str], table: Path) -> dict[str, int]:
    names = [re.sub(r"[^a-z]", "", cell.lower()) for cell in header]
    places = {
        column: [i for i, name in enumerate(names) if name == column]
        or [i for i, name in enumerate(names) if name in spellings]
        for column, spellings in HEADINGS.items()
    }
    if not (places["path"] and places["person"]):
        return {}
    for column, found in places.items():
        if len(found) > 1:
            rivals = " and ".join(header[i] for i in found)
            raise ModelError(f"{table}: {rivals} could each be the {column}; rename one")
    return {column: found[0] for column, found in places.items() if found}


def _body(
    lines: list[str], start: int, separator: str, columns: dict[str, int]
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for cells in reader:
        row = {name: cells[i].strip() if i < len(cells) else "" for name, i in columns.items()}
        if any(row.values()):
            yield start + reader.line_num, row
