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
from service.sources.sending import Crop, IngestResult, read_picture

FIELDS = {"camera": "camera_id", "label": "label", "track": "track_id"}


@dataclass(frozen=True)
class FolderSource:
    root: Path
    fields: dict[str, str] = field(default_factory=dict)  # for every crop; they win over its path
    subfolders: str | None = None  # the field that a crop's top subfolder gives
    pattern: re.Pattern[str] | None = None

    def offer(self, path: Path) -> Crop | IngestResult:
        name = os.fsencode(path).decode(errors="replace")
        if not is_picture(path):
            return IngestResult(name, "skipped", "not pictures")
        try:
            return Crop(name, read_picture(path), self._describe(path))
        except (OSError, ServiceError) as error:
            return IngestResult(name, "rejected", str(error))

    def _describe(self, path: Path) -> dict[str, Any]:
        relative = Path(os.fsencode(path.relative_to(self.root)).decode(errors="replace"))
        item: dict[str, Any] = {
            "timestamp": modified(path),
            "metadata": {"file": relative.as_posix()},
        }
        if PUBLISHED_NAME.match(path.name) and (labels := labels_in_name(path)):
            person, item["camera_id"] = labels
            item["label"] = None if person in (JUNK, "0000") else person
        if self.subfolders and len(relative.parts) > 1:
            item[self.subfolders] = relative.parts[0]
        if self.pattern:
            if not (found := self.pattern.search(relative.as_posix())):
                raise ServiceError(
                    "its path doesn't fit --pattern; if a part holds the separator, "
                    "mark it with +, as in {camera+} or *+"
                )
            item |= found.groupdict()
        return item | self.fields


def modified(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()


def compile_pattern(text: str) -> re.Pattern[str]:
    """Such as `{camera}_*.jpg`. It fits the end of a path, in any letter case.

    Only one part, marked by +, may hold what separates the parts, so no name can be read two ways.
    """
    pieces = re.split(r"(\{[^}]*\}|\*+\+?)", text)
    parts = [part.strip("{}").lower() for part in pieces[1::2]]
    names = [part.rstrip("+") for part in parts if not part.startswith("*")]
    if not names or len(set(names) & FIELDS.keys()) != len(names) or "".join(parts).count("+") > 1:
        raise ServiceError(
            "--pattern takes {camera}, {track} or {label}, each once, and any *; one may end in +"
        )
    marks = re.escape("".join(re.findall(r"[\W_]", "".join(pieces[2:-1:2]))))
    pieces[::2] = map(re.escape, pieces[::2])
    for place, part in enumerate(parts):
        within = "[^/]" if part.endswith("+") else f"[^/{marks}]"
        field = FIELDS.get(part.rstrip("+"))
        pieces[2 * place + 1] = f"(?P<{field}>{within}+)" if field else f"{within}*"
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.IGNORECASE)
