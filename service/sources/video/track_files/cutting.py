"""Cuts a track file's best boxes out of its recording."""

import hashlib
import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from service.sources.sending import Crop, IngestResult
from service.sources.video.recording import Recording
from service.sources.video.track_files.boxes import Boxes
from service.sources.video.track_files.choosing import Choice, check_fit, choose


def tracked_crops(
    recording: Recording, boxes: Boxes, per_track: int, notes: Path
) -> Iterator[Crop | IngestResult]:
    """Boxes are in the pixels of the first frame. `notes` is a folder for `_name_of_run`."""
    waiting: list[Choice] = []  # a heap, with the earliest frame first
    size = None
    frames = recording.frames(is_needed=lambda number: not size or number >= waiting[0].frame)
    size = (first := next(frames)).size
    check_fit(boxes, size)
    waiting, empty = choose(boxes, size, per_track)
    run = _name_of_run(recording, boxes, notes)
    for _ in range(boxes.others):
        yield IngestResult(recording.name, "skipped", "tracks that are not of people")
    for track in empty:
        yield IngestResult(f"track {track}", "skipped", "tracks with no usable box")
    for frame in chain([first], frames):
        while waiting and waiting[0].frame <= frame.number:
            number, track, row, spares = heapq.heappop(waiting)
            if number == frame.number:
                cutout = frame.cut(boxes.corners[row].clip(0, size * 2), size)
                crop = cutout.crop(recording.camera, f"{track}@{run}", recording.name, "PNG")
                yield recording.own(crop)
            elif spares:
                spare = Choice(int(boxes.frames[spares[0]]), track, spares[0], spares[1:])
                heapq.heappush(waiting, spare)
            else:
                yield IngestResult(f"track {track}", "skipped", "boxes whose frame is lost")
        if not waiting:
            break
    for choice in sorted(waiting):
        name = f"track {choice.track}, frame {choice.frame}"
        yield IngestResult(name, "rejected", "the recording has no such frame")
    yield from recording.damage()


def _name_of_run(recording: Recording, boxes: Boxes, notes: Path) -> str:
    """Returns what follows the @ in each track id, as every run of a tracker counts from 1.

    It is the start alone for the first recording and tracks to use that camera and start. Others
    get their digest as well, so that their track 7 is not taken for the first one's.
    """
    content = hashlib.sha256(boxes.corners.tobytes() + boxes.frames.tobytes()).hexdigest()
    digest = recording.fingerprint(content, boxes.tracks)
    note = notes / hashlib.sha256(f"{recording.camera}@{recording.stamp}".encode()).hexdigest()[:16]
    with suppress(OSError):  # the note is there already, or the folder can't be written to
        notes.mkdir(mode=0o700, parents=True, exist_ok=True)
        with note.open("x") as file:
            file.write(digest)
    with suppress(OSError):
        if note.read_text() != digest:
            return f"{recording.stamp}-{digest}"
    return recording.stamp
