"""Splits a tracker's file into named columns of text, whatever separates its cells."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from service.domain.errors import ServiceError

ROW = "frame, id, left, top, width, height"
POSITIONS = ("frame", "id", "left", "top", "width", "height", "confidence", "class", "ninth")
HEADINGS = {  # each column's spellings, in lower case with no spaces, the most telling first
    "frame": "frame frameid framenumber framenum frameno framenr frameindex frameidx",
    "id": "trackerid trackid trackingid objectid targetid personid track id identity",
    "left": "bbleft bboxleft boxleft left xmin x1 xtl bboxx x",
    "top": "bbtop bboxtop boxtop top ymin y1 ytl bboxy y",
    "width": "bbwidth bboxwidth boxwidth width bboxw w",
    "height": "bbheight bboxheight boxheight height bboxh h",
    "right": "xmax x2 xbr right",
    "bottom": "ymax y2 ybr bottom",
    "centre_x": "xcenter xcentre centerx centrex xc cx",
    "centre_y": "ycenter ycentre centery centrey yc cy",
    "confidence": "confidence conf score notignored",
    "class": "classid classindex cls categoryid class category",
    "class_name": "classname label name",
    "visibility": "visibility vis",
}
SHAPES = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("centre_x", "centre_y", "width", "height"),
)
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #DIV/0!
ABSENT = frozenset({"", "nan", "none", "null", "na", "n/a"})


@dataclass(frozen=True)
class Table:
    file: Path
    lines: list[int]  # each row's line number
    columns: dict[str, list[str]]
    headings: dict[str, str]  # as the file spells them; empty where columns go by position
    width: int  # the cells in most rows
    decimal_comma: bool

    def fault(self, row: int, cause: str) -> ServiceError:
        return ServiceError(f"{self.file}, line {self.lines[row]}: {cause}")

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Returns a column, with NaN for each empty cell. A column that is absent is all NaN."""
        values = np.full(len(self.lines), np.nan)
        for row, cell in enumerate(self.columns.get(name, ())):
            if cell.lower() not in ABSENT:
                values[row] = self._number(row, name, cell)
        return values

    def _number(self, row: int, name: str, cell: str) -> float:
        if "," in cell and not self.decimal_comma:
            raise self.fault(row, f"write the {name} {cell[:40]!r} with no thousands separator")
        try:
            if math.isfinite(value := float(cell.replace(",", "."))):
                return value
        except ValueError:
            pass
        raise self.fault(row, f"the {name} is {cell[:40]!r}, which is not a number")


def read_table(file: Path) -> Table:
    text = file.read_text("utf-8-sig", "replace")
    if "\0" in text[:1024]:
        raise ServiceError(f"{file} is not UTF-8 text; the video comes first, then the tracks")
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        is_comment = bool(COMMENT.match(line))
        try:
            cells = _cells(line.strip(" ").removeprefix("#" * is_comment))
        except csv.Error as error:
            if is_comment or not (rows or header or NUMBER.match(line.lstrip(' "'))):
                continue  # a title may hold any marks
            raise ServiceError(f"{file}, line {number}: its quotes are wrong ({error})") from None
        if not any(cells) or (header and cells == header):
            continue
        if not is_comment and (rows or _is_data(cells)):
            rows[number] = cells
        elif not rows and len(_places(cells)) >= max(2, len(_places(header))):
            header = cells
    if not rows:
        raise ServiceError(f"{file} has no rows of {ROW}")

    places = _places(header)
    named = {"frame", "id"} <= places.keys() and any({*shape} <= places.keys() for shape in SHAPES)
    if not named:
        if any(POSITIONS[i : i + 1] != (name,) for name, i in places.items() if i < 6):
            raise ServiceError(
                f"{file}: its header names only {', '.join(places)}; it needs {ROW}, "
                "or x_min, y_min, x_max and y_max for the box"
            )
        places = {name: place for place, name in enumerate(POSITIONS)}
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    for number, cells in rows.items():
        if len(cells) < 6:
            raise ServiceError(f"{file}, line {number}: a row needs the numbers {ROW}")
        if any(cells[max(width, len(header)) :]):
            raise ServiceError(f"{file}, line {number}: it has more cells than the other rows")
    columns = {
        name: [cells[place] if place < len(cells) else "" for cells in rows.values()]
        for name, place in places.items()
    }
    headings = {name: _plain(header[place]) for name, place in places.items()} if named else {}
    return Table(file, list(rows), columns, headings, width, _has_decimal_commas(columns))


def _cells(line: str) -> list[str]:
    unquoted = re.sub(r'"[^"]*"', "", line)
    separators = ";|," if re.search(r",\s", unquoted) else ";\t|,"
    separator = next((each for each in separators if unquoted.count(each) >= 5), " ")
    if separator == " ":  # the line is too short to tell, or it mixes several separators
        line = " ".join(re.split(r"[\s,;|]+", line)).strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])
    return [cell.strip() for cell in cells]


def _is_data(cells: list[str]) -> bool:
    """Tells a row, even a faulty one, from a title, a header, or pandas' 0, 1, 2, … header."""
    filled = [cell for cell in cells if cell]
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in filled)
    counts_up = filled == [str(place) for place in range(len(filled))]
    return numbers >= max(3, len(filled) / 2) and not counts_up


def _places(header: list[str]) -> dict[str, int]:
    names = [_plain(cell) for cell in header]
    found = {
        column: [names.index(each) for each in spellings.split() if each in names]
        for column, spellings in HEADINGS.items()
    }
    return {column: places[0] for column, places in found.items() if places}


def _plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def _has_decimal_commas(columns: dict[str, list[str]]) -> bool:
    """Commas are decimal where no number has a point, unless all could separate thousands."""
    marked = [c for cells in columns.values() for c in cells if "," in c or "." in c]
    numbers = [cell for cell in marked if NUMBER.fullmatch(cell)]
    thousands = all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in numbers)
    return not (thousands or any("." in cell for cell in numbers))
