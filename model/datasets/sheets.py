"""The rows of a CSV file, as people and spreadsheets save it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Self

from model.errors import ModelError
from model.runtime.formats import SUFFIXES

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # lines
SPACES = re.compile(r"[^\S\r\n]")  # such as the no-break space
INVISIBLE = " \r\n\0\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"  # at a cell's ends
DAMAGED = re.compile(r"#N/A|#[A-Z/0]+[!?]|#{3,}|\d([.,]\d+)?E\+\d\d")
CONTROL = re.compile(r"[\x00-\x1f\x7f]")
NO_NUMBER = {"na", "n/a", "nan", "null", "none"}  # a gap in a column of numbers
WHOLE_NUMBER = re.compile(r"(\d*)(?:[.,](?!000$)0+)?")  # 1,000 may be a thousand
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
    """Read the columns that `headings` names. A fault that could hide rows refuses the file."""
    try:
        return parse_sheet(file.read_text("utf-8-sig"), file, headings, required)
    except UnicodeDecodeError:
        raise ModelError(f'{file} is not UTF-8 text: save it as "CSV UTF-8"') from None


def parse_sheet(text: str, file: Path, headings: Headings, required: Collection[str]) -> Sheet:
    """Read a sheet from its text. `file` names it in messages."""
    rows, faults = {}, {}
    try:
        lines = io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()
        header = _Header.find(file, lines, headings, required)
        for line, cells in _records(file, lines, header):
            if any((row := header.row(cells)).values()) and cells != header.cells:
                rows[line] = row
                if fault := header.fault(cells):
                    faults[line] = fault
    except csv.Error as error:
        raise ModelError(f"{file} is not a CSV file: {error}") from None
    for name in header.places.keys() - {"time"}:
        column = _as_integers([row[name] for row in rows.values()])
        for row, cell in zip(rows.values(), column, strict=True):
            row[name] = cell
    used = header.places.values()
    ignored = [cell for place, cell in enumerate(header.cells) if cell and place not in used]
    return Sheet(rows, ignored, faults)


def path_spellings(cell: str) -> list[str]:
    """Return the paths that a cell may mean, with the one that is closest to its text first.

    A name that was typed or pasted may differ from the file's in its spaces or its Unicode form.
    """
    written = cell.replace("\\", "/")
    forms = (unicodedata.normalize(form, SPACES.sub(" ", written)) for form in ("NFC", "NFD"))
    return [written, *forms]


def listed_file(sheet: Path, cell: str) -> Path:
    """Find the file that a cell names, from the sheet's own folder."""
    paths = [sheet.parent / name for name in path_spellings(cell)]
    return next(filter(os.path.isfile, paths), paths[0])


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]
    places: dict[str, int]  # of the columns that are used

    @classmethod
    def find(
        cls, file: Path, lines: list[str], headings: Headings, required: Collection[str]
    ) -> Self:
        """The header is the line that names most columns, and the separator is the one it uses."""
        fitting = []
        for number, line in enumerate(lines[:HEADER_WITHIN], start=1):
            for separator in SEPARATORS:
                cells = next(_reader([line], separator), [])
                if (places := _places(cells, headings)).keys() >= set(required):
                    fitting.append((places, cells, number, separator))
        if not fitting:
            columns = f"column{'s' * (len(required) > 1)} {' and '.join(required)}"
            raise ModelError(f"{file} has no header row that names the {columns}")
        places, cells, number, separator = max(fitting, key=lambda f: (len(f[0]), len(f[1])))
        for column, found in places.items():
            if len(found) > 1:
                rivals = " and ".join(cells[place] for place in found)
                raise ModelError(f"{file}: {rivals} could each be the {column}; rename one")
        return cls(number, separator, cells, {name: place for name, (place,) in places.items()})

    def row(self, cells: list[str]) -> dict[str, str]:
        """Every kind of space becomes a plain one, except within a path, where it may be meant."""
        cells = cells + [""] * (len(self.cells) - len(cells))
        return {
            name: cells[place].strip().strip(INVISIBLE)
            if name == "path"
            else SPACES.sub(" ", cells[place]).strip(INVISIBLE)
            for name, place in self.places.items()
        }

    def fault(self, cells: list[str]) -> str | None:
        if any(cell.strip() for cell in cells[len(self.cells) :]):
            return f"it has more cells than the header; quote any that holds {self.separator!r}"
        for name, cell in self.row(cells).items():
            if DAMAGED.fullmatch(cell):
                return f"a spreadsheet has turned a cell into {cell}"
            if CONTROL.search(cell):
                return f"its {name} holds a line break or another control character"
        return None

    def lists_picture(self, line: str) -> bool:
        """Say whether this line, read by itself, is a row that names a picture."""
        cells = next(_reader([line], self.separator), [])
        path = PurePath(self.row(cells).get("path", "").rstrip('"'))
        return len(cells) >= min(2, len(self.cells)) and path.suffix.lower() in SUFFIXES


def _records(file: Path, lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row below the header, with the number of the row's first line."""
    for number, line in enumerate(lines[: header.line - 1], start=1):
        if header.lists_picture(line):
            raise ModelError(f"{file}, line {number}: this row is above the header; move it below")
    body = [*lines[header.line :], "\n"]  # so that a quote left open always takes in another line
    reader, start = _reader(body, header.separator), 0
    while start < len(body):
        number, cells = header.line + start + 1, None
        with suppress(csv.Error):  # the quoted cell has grown beyond any real one's size
            cells = next(reader)
        taken = body[start : reader.line_num]
        if cells is None or (len(taken) > 1 and not _is_one_row(taken, header)):
            raise ModelError(
                f'{file}, line {number}: a quote (") opens a cell and is not closed; '
                "close it or remove it"
            )
        yield number, cells
        start = reader.line_num


def _is_one_row(lines: list[str], header: _Header) -> bool:
    """Tell a quoted cell with line breaks from an open quote that has taken in the next rows."""
    try:
        list(_reader(lines, header.separator, strict=True))
    except csv.Error:
        return False
    return not any(map(header.lists_picture, lines[1:]))


def _as_integers(column: list[str]) -> list[str]:
    """Tidy a column of integers with gaps, which pandas writes as 7.0 and R fills with NA."""
    numbers = [WHOLE_NUMBER.fullmatch("" if cell.lower() in NO_NUMBER else cell) for cell in column]
    integers = [number[1] for number in numbers if number]
    return integers if len(integers) == len(column) and any(integers) else column


def _reader(lines: list[str], separator: str, strict: bool = False) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _places(header: list[str], headings: Headings) -> dict[str, list[int]]:
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in header]
    places = {
        column: [i for i, name in enumerate(names) if name == column]
        or [i for i, name in enumerate(names) if name in spellings]
        for column, spellings in headings.items()
    }
    return {column: found for column, found in places.items() if found}
