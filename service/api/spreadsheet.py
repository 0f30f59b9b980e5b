"""Sightings as CSV, in which no user's text can start a formula."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

from service.domain.matches import Match

COLUMNS = ("rank", "score", "is_match", "camera_id", "timestamp", "track_id", "label", "id")
SPAN = {"crops": "track_crops", "first": "track_first", "last": "track_last"}
# A spreadsheet that expects another separator starts a new cell at one, inside quotes too.
FORMULA = re.compile(r"""(^|[;,\t])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")


def to_csv(matches: Sequence[Match]) -> bytes:
    """With a byte order mark, without which Excel doesn't read UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, *SPAN.values(), "metadata", "verdict"])
    for match in matches:
        fields = match.model_dump(mode="json")
        span = fields["span"] or {}
        metadata = json.dumps(match.metadata, ensure_ascii=False) if match.metadata else None
        cells = [*(fields[name] for name in COLUMNS), *map(span.get, SPAN), metadata, match.verdict]
        writer.writerow(map(_inert, cells))
    return text.getvalue().encode("utf-8-sig")


def _inert(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
