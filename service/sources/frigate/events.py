"""A person's event, from either of the two shapes that Frigate gives it in."""

import io
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from PIL import Image

from model.runtime.formats import FORMATS
from service.sources.sending import Crop


@dataclass(frozen=True)
class Event:
    id: str
    camera: str
    start: float  # Unix times
    ended: bool
    has_snapshot: bool
    seen: float  # when its snapshot was taken
    box: tuple[float, ...]  # x1, y1, x2, y2 of the person in the snapshot
    relative: bool  # the box is in shares of the frame, not in pixels

    @classmethod
    def of_message(cls, after: dict[str, Any]) -> Self:
        """`after.box` is where the person was last; `after.snapshot.box` is on the snapshot."""
        snapshot = after.get("snapshot") or {}
        return cls._of(after, snapshot.get("frame_time"), snapshot.get("box"), relative=False)

    @classmethod
    def of_listing(cls, event: dict[str, Any]) -> Self:
        data = event.get("data") or {}
        if box := data.get("box"):
            x, y, width, height = box
            box = x, y, x + width, y + height
        return cls._of(event, data.get("snapshot_frame_time"), box, relative=True)

    @classmethod
    def _of(cls, event: dict[str, Any], seen: float | None, box: Any, relative: bool) -> Self:
        return cls(
            str(event["id"]),
            str(event["camera"]),
            float(event["start_time"]),
            event.get("end_time") is not None,
            bool(event.get("has_snapshot") and box and len(box) == 4),
            float(seen or event["start_time"]),
            tuple(map(float, box or ())),
            relative,
        )

    def crop(self, snapshot: bytes, url: str) -> Crop:
        """Both shapes give the same pixels, so the server sees a second sending as a duplicate."""
        with Image.open(io.BytesIO(snapshot), formats=FORMATS) as frame:
            x1, y1, x2, y2 = (
                min(max(round(edge * side if self.relative else edge), 0), side)
                for edge, side in zip(self.box, frame.size * 2, strict=True)
            )
            if x1 >= x2 or y1 >= y2:
                raise ValueError("its box is outside its snapshot")
            frame.crop((x1, y1, x2, y2)).save(png := io.BytesIO(), "PNG", compress_level=1)
        item = {
            "id": f"frigate-{self.id}",
            "camera_id": self.camera,
            "track_id": self.id,
            "timestamp": datetime.fromtimestamp(self.seen, UTC).isoformat(),
            "frame_box": [x1, y1, x2, y2],
            "metadata": {"url": url},
        }
        return Crop(f"event {self.id}", png.getvalue(), item)
