"""Labels from a CSV of path, person and camera."""

from pathlib import Path

from model.datasets.samples import Sample
from model.datasets.sheets import CAMERA, PATH, PERSON, read_sheet
from model.errors import ModelError

HEADINGS = {"path": PATH, "person": PERSON, "camera": CAMERA, "split": {"split"}}
SPLITS = ("train", "query", "gallery")


def read_table(table: Path) -> dict[str, list[Sample]]:
    """Samples by split, or under "" without that column. Paths start at the CSV's folder."""
    splits: dict[str, dict[Path, Sample]] = {}
    sheet = read_sheet(table, HEADINGS, ["path", "person"])
    for line, row in sheet.rows.items():
        place = f"{table}, line {line}"
        if line in sheet.faults:
            raise ModelError(f"{place}: {sheet.faults[line]}")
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
