"""A folder of crops, whose paths say what is known of them."""

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from model.datasets.folders import JUNK, PUBLISHED_NAME, labels_in_name
from model.datasets.samples import is_picture
from service.domain.errors import ServiceError
from service.sources.pattern import FIELDS, time_in
from service.sources.sending import Crop, IngestResult, read_picture
from service.sources.times import Clock

MONTH = r"(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# The start of a path whose top folder is a date, or is the first part of one.
DATED = re.compile(
    rf"""(
        20[1-9]\d                                           # 2026
      | (19|20)\d\d [-_./ ] {MONTH} ([-_./ T] [-_.: T\d]+)? # 2026-03, 2026-03-14_09
      | 20\d\d (0[1-9]|1[0-2]) ([0-3]\d [-_.: T\d]*)?       # 202603, 20260314
      | \d\d? [-_. ] (\d\d?|{MONTH}) [-_. ] (20)?\d\d       # 14.03.2026, 26-03-14
      | [0-3]\d (/[0-3]\d/|[0-3]\d) 20\d\d                  # 03/14/2026, 14032026
      | [23]\d (/[01]\d/|[01]\d) [0-3]\d                    # 26/03/14, 260314
    )/""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class FolderSource:
    root: Path
    fields: dict[str, str] = field(default_factory=dict)  # for every crop; they win over its path
    subfolders: str | None = None  # the field that a crop's top subfolder gives
    pattern: re.Pattern[str] | None = None
    clock: Clock = field(default_factory=lambda: Clock(None))  # reads the pattern's times

    def offer(self, path: Path) -> Crop | IngestResult:
        """Raise ServiceError if the path's time can't be read until an option is given."""
        name = os.fsencode(path).decode(errors="replace")
        if not is_picture(path):
            return IngestResult(name, "skipped", "not pictures")
        try:
            return Crop(name, read_picture(path), self._describe(path))
        except (OSError, ValueError) as error:
            return IngestResult(name, "rejected", str(error))
        except ServiceError as error:
            raise ServiceError(f"{name}: {error}") from None

    def _describe(self, path: Path) -> dict[str, Any]:
        relative = os.fsencode(path.relative_to(self.root).as_posix()).decode(errors="replace")
        item: dict[str, Any] = {"timestamp": modified(path), "metadata": {"file": relative}}
        if PUBLISHED_NAME.match(path.name) and (labels := labels_in_name(path)):
            person, item["camera_id"] = labels
            item["label"] = None if person in (JUNK, "0000") else person
        stated = self._by_pattern(relative) | self.fields
        top, within, _ = relative.partition("/")
        if self.subfolders and within and self.subfolders not in stated:
            if self.subfolders == "camera_id" and DATED.match(relative):
                raise ValueError(
                    f"its top folder, {top}, is a date and not a camera; give --camera, or a "
                    "--pattern such as '{camera}_*_{time}.jpg' or '{camera}/*.jpg'"
                )
            item[self.subfolders] = top
        return item | stated | {"timestamp_inferred": "timestamp" not in stated}

    def _by_pattern(self, relative: str) -> dict[str, str]:
        if not self.pattern:
            return {}
        if not (found := self.pattern.search(relative)):
            raise ValueError(
                "its path doesn't fit --pattern; if a part holds the separator, "
                "mark it with +, as in {camera+} or *+"
            )
        parts = found.groupdict()
        stated = {name: parts[name] for name in FIELDS.values() if name in parts}
        if "timestamp" not in self.fields and (time := time_in(parts)):
            stated["timestamp"] = self.clock.settled_by([time]).read(time).isoformat()
        return stated


def modified(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()
