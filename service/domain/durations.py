"""Lengths of time as people type them: 90s, 45m, 1h30m, 30 days."""

import re
from datetime import timedelta

SPELLINGS = {
    "seconds": "s sec secs second seconds",
    "minutes": "m min mins minute minutes",
    "hours": "h hr hrs hour hours",
    "days": "d day days",
    "weeks": "w week weeks",
}
UNITS = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings.split()}
PART = r"(\d{1,6}(?:\.\d+)?) *([a-z]+) *"
LONGEST = timedelta(days=36_500)


def parse_duration(text: str, months_are_likely: bool = False) -> timedelta:
    text = text.strip().lower()
    parts = re.findall(PART, text) if re.fullmatch(f"(?:{PART})+", text) else []
    if months_are_likely and any(unit == "m" for _, unit in parts):
        raise ValueError("m could be minutes or months: write min, or give days, such as 180d")
    if all(unit in UNITS for _, unit in parts):
        total = sum((timedelta(**{UNITS[unit]: float(n)}) for n, unit in parts), timedelta())
        if timedelta() < total <= LONGEST:
            return total
    raise ValueError("give a time above 0 with its unit, such as 90s, 45min, 1h30min or 30d")
