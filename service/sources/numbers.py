"""Pixel coordinates as spreadsheets write them, with a point or a comma for decimals."""

import math
import re
import unicodedata
from collections.abc import Iterable

GROUPED = re.compile(r"-?[1-9]([.,])\d{3}")  # 1,024 or 1.024; no frame is 10,000 pixels wide
DECIMALS = re.compile(r"([.,])\d*(?:[eE][-+]?\d+)?$")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that these cells show to be decimal ones, as 10,5 does but not 1,024."""
    clear = (DECIMALS.search(cell) for cell in cells if not GROUPED.fullmatch(cell))
    return {found[1] for found in clear if found}


def read_number(cell: str, marks: set[str]) -> float:
    """Read a cell of a file whose decimal marks are `marks`. Raise ValueError if it is unclear."""
    text = unicodedata.normalize("NFKC", cell)
    if grouped := GROUPED.fullmatch(text):
        if not marks:
            raise ValueError(f"{cell} could have thousands or decimals; write it without the mark")
        if grouped[1] not in marks:
            text = text.replace(grouped[1], "")
    else:
        text = re.sub(r"(?<=\d)(?:[ '](?=\d{3}\b)|[.,](?=\d{3}[.,]))", "", text)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the box's corner {cell[:64]!r} is not a number")
    return number
