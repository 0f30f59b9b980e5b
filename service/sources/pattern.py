"""`--pattern`, which says where in a crop's path its camera, track, label and time are."""

import re
from collections.abc import Mapping

from service.domain.errors import ServiceError

FIELDS = {"camera": "camera_id", "label": "label", "track": "track_id"}

DATE = r"\d{8}|\d{4}[-_./]\d\d[-_./]\d\d|\d\d[-_./]\d\d[-_./](?:\d{4}|\d\d)"
TIME_OF_DAY = (
    r"(?P<hour>\d\d)[-_.:/h]?(?P<minute>\d\d)[-_.:/m]?(?P<second>\d\d)s?"
    r"(?P<fraction>[-.,]?\d{3}|\.\d+)?(?P<zone>Z|\+\d\d:?\d\d|-\d\d:\d\d)?"
)
UNIX_TIME = r"1\d{9}(?:\.\d+|\d{3})?"
DATE_AND_TIME = rf"(?P<unix>{UNIX_TIME})|(?P<date>{DATE})(?:[-_./ T@]| at )?{TIME_OF_DAY}"


def compile_pattern(text: str) -> re.Pattern[str]:
    """Compile a text such as `{camera}_*.jpg`. It fits the end of a path, in any letter case.

    Only one part, marked by +, may hold what separates the parts, so no name can be read two ways.
    A date or a time is known by its digits, so it may hold separators too.
    """
    pieces = re.split(r"(\{[^}]*\}|\*+\+?)", text)
    parts = [part.strip("{}").lower() for part in pieces[1::2]]
    names = [part.rstrip("+") for part in parts if not part.startswith("*")]
    known = set(names) & {*FIELDS, "date", "time"}
    if not names or len(known) != len(names) or "".join(parts).count("+") > 1:
        raise ServiceError(
            "--pattern takes {camera}, {track}, {label}, {date} or {time}, each once, and any *; "
            "one may end in +"
        )
    if "date" in names and "time" not in names:
        raise ServiceError("--pattern needs {time} with {date}; write * for a part to pass over")
    marks = re.escape("".join(re.findall(r"[\W_]", "".join(pieces[2:-1:2]))))
    pieces[::2] = map(re.escape, pieces[::2])
    for place, part in enumerate(parts):
        within = "[^/]" if part.endswith("+") else f"[^/{marks}]"
        match part.rstrip("+"):
            case "date":
                piece = f"(?P<date>{DATE})"
            case "time":
                piece = rf"(?<!\d)(?:{TIME_OF_DAY if 'date' in names else DATE_AND_TIME})(?!\d)"
            case name if name in FIELDS:
                piece = f"(?P<{FIELDS[name]}>{within}+)"
            case _:
                piece = f"{within}*"
        pieces[2 * place + 1] = piece
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.IGNORECASE)


def time_in(parts: Mapping[str, str | None]) -> str | None:
    """Write the time that a pattern's groups hold, if any, as a text that `Clock` reads."""
    if not (date := parts.get("date")):
        return parts.get("unix")
    fraction = (parts["fraction"] or "0").lstrip("-.,")
    clock = "{hour}:{minute}:{second}".format(**parts)
    return f"{re.sub('[_/]', '-', date)} {clock}.{fraction}{parts['zone'] or ''}"
