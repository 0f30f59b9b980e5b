"""A folder of crops, whose paths say what is known of them."""

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from model.datasets.folders import JUNK, PUBLISHED_NAME, labels_in_name
from model.datasets.samples import is_picture
from service.errors import ServiceError
from service.sources.sending import Crop, Fate, read_picture

FIELDS = {"camera": "camera_id", "label": "label", "track": "track_id"}


@dataclass(frozen=True)
class FolderSource:
    root: Path
    fields: dict[str, str] = field(default_factory=dict)  # for every crop; they win over its path
    subfolders: str | None = None  # the field that a crop's top subfolder gives
    pattern: re.Pattern[str] | None = None

    def offer(self, path: Path) -> Crop | Fate:
        name = os.fsencode(path).decode(errors="replace")
        if not is_picture(path):
            return Fate(name, "skipped", "not pictures")
        try:
            return Crop(name, read_picture(path), self._describe(path))
        except (OSError, ServiceError) as error:
            return Fate(name, "rejected", str(error))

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
                raise ServiceError("its path doesn't fit --pattern")
            item |= found.groupdict()
        return item | self.fields


def modified(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()


def compile_pattern(text: str) -> re.Pattern[str]:
    """Such as `{camera}_*.jpg`. It fits the end of a path, in any letter case."""
    pieces = re.split(r"(\{[^}]*\}|\*+)", text)
    names = [piece[1:-1].lower() for piece in pieces[1::2] if piece[0] == "{"]
    if not names or len(set(names) & FIELDS.keys()) != len(names):
        raise ServiceError("--pattern takes {camera}, {track} or {label}, each once, and any *")
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [
        f"(?P<{FIELDS[piece[1:-1].lower()]}>[^/]+?)" if piece[0] == "{" else "[^/]*"
        for piece in pieces[1::2]
    ]
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.IGNORECASE)
