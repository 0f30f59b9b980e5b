"""Labels from a CSV of path, person and camera."""

from pathlib import Path

from model.datasets.samples import Sample
from model.datasets.sheets import CAMERA, PATH, PERSON, listed_file, read_sheet
from model.datasets.splits import split_named
from model.errors import ModelError
from model.names import name_key

HEADINGS = {"path": PATH, "person": PERSON, "camera": CAMERA, "split": {"split"}}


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
        path = listed_file(table, row["path"])
        if not path.is_file():
            raise ModelError(f"{place}: there is no file {path}")
        split = split_named(row["split"]) if "split" in row else ""
        if split is None:
            raise ModelError(
                f"{place}: the split is {row['split']!r}, not train, val, query, gallery or test"
            )
        split = "gallery" if split == "test" else split
        sample = Sample(path, name_key(row["person"]), name_key(row.get("camera", "")) or None)
        if splits.setdefault(split, {}).setdefault(path, sample) != sample:
            raise ModelError(f"{place}: {row['path']} was listed before, with other labels")
    if not splits:
        raise ModelError(f"{table} lists no crops")
    return {split: [found[path] for path in sorted(found)] for split, found in splits.items()}
