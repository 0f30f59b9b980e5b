"""A CSV file that lists crops."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from model.datasets.sheets import CAMERA, PATH, PERSON, Headings, listed_file, read_sheet
from service.domain.errors import ServiceError
from service.sources.folder import modified
from service.sources.numbers import decimal_marks, read_number
from service.sources.sending import Crop, IngestResult, read_picture
from service.sources.times import Clock, Order

CORNERS = ("x1", "y1", "x2", "y2")
HEADINGS: Headings = {
    "path": PATH | {"crop", "picture", "photo"},
    "camera": CAMERA,
    "label": PERSON,
    "track": {"trackid", "tracklet", "trackletid"},
    "id": {"cropid"},
    "date": {"day"},
    "time": {"timestamp", "datetime", "dateandtime", "timeofday", "seenat"},
    **dict.fromkeys(("box", *CORNERS), ()),
}


class Listing:
    """What makes the whole file unclear stops it here, before any crop is sent."""

    def __init__(
        self, file: Path, fields: dict[str, str], zone: str | None, order: Order | None
    ) -> None:
        self._file, self._fields = file, fields
        self.sheet = read_sheet(file, HEADINGS, ["path"])
        if not self.sheet.rows:
            raise ServiceError(f"{file} lists no crops")
        corners = (row.get(corner, "") for row in self.sheet.rows.values() for corner in CORNERS)
        self._marks = decimal_marks(corners)
        times = {
            line: f"{row.get('date', '')} {row.get('time', '')}".strip()
            for line, row in self.sheet.rows.items()
            if "timestamp" not in fields and line not in self.sheet.faults
        }
        clock = Clock.for_column(times.values(), zone, order)
        self._times: dict[int, str | ValueError] = {}
        for line, text in times.items():
            try:
                self._times[line] = text and clock.read(text).isoformat()
            except ValueError as error:
                self._times[line] = ValueError(str(error))  # without its traceback
            except ServiceError as error:
                raise ServiceError(f"{file}, line {line}: {error}") from None

    def offers(self) -> Iterator[Crop | IngestResult]:
        for line, row in self.sheet.rows.items():
            name = f"{self._file}, line {line}"
            path = listed_file(self._file, row["path"])
            try:
                if line in self.sheet.faults:
                    raise ValueError(self.sheet.faults[line])
                if not path.is_file():
                    raise ValueError(
                        f"there is no file {path}" if row["path"] else "it has no path"
                    )
                yield Crop(name, read_picture(path), self._item(line, row, path))
            except (OSError, ValueError) as error:
                yield IngestResult(name, "rejected", str(error))

    def _item(self, line: int, row: dict[str, str], path: Path) -> dict[str, Any]:
        if isinstance(time := self._times.get(line), ValueError):
            raise time
        corners = [row.get(corner, "") for corner in CORNERS]
        item = {
            "camera_id": row.get("camera"),
            "track_id": row.get("track"),
            "label": row.get("label"),
            "id": row.get("id"),
            "timestamp": time or modified(path),
            "timestamp_inferred": not (time or "timestamp" in self._fields),
            "box": [read_number(c, self._marks) for c in corners]
            if any(corners)
            else row.get("box"),
            "metadata": {"file": row["path"]},
        }
        return item | self._fields
