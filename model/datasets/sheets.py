"""The rows of a CSV file, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from model.errors import ModelError

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # lines
DAMAGED = re.compile(r"#N/A|#[A-Z/0]+[!?]|#{3,}|\d([.,]\d+)?E\+\d\d")
WHOLE_NUMBER = re.compile(r"(\d*)(?:[.,]0+)?")
PATH = {"path", "file", "filename", "filepath", "image", "imagepath", "img", "imgpath"}
CAMERA = {"camera", "cameraid", "cameraname", "cam", "camid"}
PERSON = {"person", "personid", "pid", "identity", "label"}

Headings = Mapping[str, Collection[str]]  # each column's spellings, in lower case with no spaces


@dataclass(frozen=True)
class Sheet:
    rows: dict[int, dict[str, str]]  # by line number; none is empty
    ignored: list[str]  # the headings of other columns
    faults: dict[int, str]  # by line number, what makes a row unfit for use


def read_sheet(file: Path, headings: Headings, required: Collection[str]) -> Sheet:
    """The header is the line that names most columns, and the separator is the one it uses."""
    try:
        lines = io.StringIO(file.read_text("utf-8-sig")).readlines()
        readings = [
            (number, separator, next(_cells([line], separator), []))
            for number, line in enumerate(lines[:HEADER_WITHIN], start=1)
            for separator in SEPARATORS
        ]
        fitting = [
            (places, *reading)
            for reading in readings
            if (places := _places(reading[2], headings)).keys() >= set(required)
        ]
        if not fitting:
            columns = f"column{'s' * (len(required) > 1)} {' and '.join(required)}"
            raise ModelError(f"{file} has no header row that names the {columns}")
        places, start, separator, header = max(fitting, key=lambda f: (len(f[0]), len(f[3])))
        for column, found in places.items():
            if len(found) > 1:
                rivals = " and ".join(header[i] for i in found)
                raise ModelError(f"{file}: {rivals} could each be the {column}; rename one")
        rows, faults = {}, {}
        for cells in (reader := _cells(lines[start:], separator)):
            row = {
                name: cells[i].strip() if i < len(cells) else "" for name, (i,) in places.items()
            }
            if any(row.values()):
                rows[start + reader.line_num] = row
                if any(cell.strip() for cell in cells[len(header) :]):
                    cause = f"it has more cells than the header; quote any that holds {separator!r}"
                    faults[start + reader.line_num] = cause
                elif damaged := next(filter(DAMAGED.fullmatch, row.values()), None):
                    faults[start + reader.line_num] = (
                        f"a spreadsheet has turned a cell into {damaged}"
                    )
    except UnicodeDecodeError:
        raise ModelError(f'{file} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except csv.Error as error:
        raise ModelError(f"{file} is not a CSV file: {error}") from None
    for name in places:  # pandas writes a column of integers with a gap in it as 7.0
        numbers = [WHOLE_NUMBER.fullmatch(row[name]) for row in rows.values()]
        for row, number in zip(rows.values(), numbers, strict=True) if all(numbers) else ():
            row[name] = number[1] if number and name != "time" else row[name]
    ignored = [cell for i, cell in enumerate(header) if cell and [i] not in places.values()]
    return Sheet(rows, ignored, faults)


def _cells(lines: list[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _places(header: list[str], headings: Headings) -> dict[str, list[int]]:
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in header]
    places = {
        column: [i for i, name in enumerate(names) if name == column]
        or [i for i, name in enumerate(names) if name in spellings]
        for column, spellings in headings.items()
    }
    return {column: found for column, found in places.items() if found}
