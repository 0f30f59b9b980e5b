"""`passerby ingest-video`"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from service.cli import detecting
from service.cli.sources import StateDir, Zone, report
from service.cli.terminal import (
    Device,
    DeviceOption,
    JsonOption,
    UrlOption,
    connect,
    err,
    printable,
    progress_bar,
    say,
)
from service.cli.times import read_time
from service.domain.errors import ServiceError
from service.sources.video.options import Options

if TYPE_CHECKING:
    from service.sources.sending import Crop, IngestResult
    from service.sources.video.recording import Recording

type Cutter = Callable[[Recording], Iterable[Crop | IngestResult]]

LINE_SECONDS = 10  # between lines of progress, where there is no terminal to draw a bar on


def ingest_video(
    files: Annotated[
        list[str],
        Argument(
            metavar="VIDEO... [TRACKS]",
            help="Videos, or a folder of videos or of frames. One video may be followed by its "
            "tracker's file; without that, people are detected and tracked.",
        ),
    ],
    camera: Annotated[str, Option(help="The camera that took it.")],
    start: Annotated[
        str | None,
        Option(
            help="The first frame's time, such as 2026-03-14T09:30:00Z. "
            "[default: the time in each file's name]"
        ),
    ] = None,
    timezone: Zone = None,
    fps: Annotated[
        float | None, Option(min=0.001, help="[default: the video's own times, or seqinfo.ini]")
    ] = None,
    per_track: detecting.PerTrack = Options.per_track,
    detector: detecting.DetectorFile = None,
    device: DeviceOption = Device.auto,
    detect_fps: detecting.DetectFps = Options.rate,
    detect_size: detecting.DetectSize = None,
    min_height: detecting.MinHeight = Options.min_height,
    person_class: Annotated[
        list[str] | None,
        Option(help="A class in TRACKS that is people, by number or name. It may be repeated."),
    ] = None,
    first_frame: Annotated[
        int | None,
        Option(min=0, help="What TRACKS calls the first frame. [default: 0 if it has one, or 1]"),
    ] = None,
    state_dir: StateDir = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a few good crops of each person in recordings. A second run adds nothing twice."""
    from service.domain.fields import Sighting
    from service.sources.sending import send
    from service.sources.video.inputs import sort_arguments, starts
    from service.sources.video.track_files.boxes import read_boxes
    from service.sources.video.track_files.cutting import tracked_crops

    Sighting.checked({"camera_id": camera})
    paths, tracks = sort_arguments(files)
    if not tracks and (person_class or first_frame is not None):
        raise ServiceError("--person-class and --first-frame describe a track file; give one")
    first = read_time("--start", start, timezone) if start is not None else None
    times = starts(paths, first, partial(read_time, "the time in a file's name", zone=timezone))
    boxes = tracks and read_boxes(tracks, person_class or (), first_frame)
    folder = detecting.state_folder(state_dir)
    with closing(connect(url, say)) as client:
        if boxes:
            notes = folder / f"runs-{detecting.server_digest(client)}"
            cut = partial(tracked_crops, boxes=boxes, per_track=per_track, notes=notes)
            why = "no person's track has a usable box, which is 8×24 pixels or more in the frame"
        else:
            network = detecting.load_detector(detector, device, detect_size, folder)
            from service.sources.video.detected import detected_crops

            say(f"Finding people with {network}")
            options = Options(detect_fps, per_track, min_height)
            cut = partial(detected_crops, detector=network, options=options)
            why = (
                f"nobody of {min_height} pixels or taller was found. "
                "For distant people, lower --min-height or raise --detect-size"
            )
        offers = _each_recording(paths, times, camera, fps, cut)
        report(_failing_if_none_stored(send(client, offers), why), None, as_json)


def _each_recording(
    paths: Sequence[Path],
    times: Sequence[datetime | None],
    camera: str,
    fps: float | None,
    cut: Cutter,
) -> Iterator[Crop | IngestResult]:
    from service.sources.sending import Crop
    from service.sources.video.recording import Recording

    end = datetime.min
    for number, (path, start) in enumerate(zip(paths, times, strict=True), start=1):
        title = path.name + f" ({number} of {len(paths)})" * (len(paths) > 1)
        tracks = Counter[str]()
        with _progress(title) as show:
            recording = Recording(path, camera, start or end, fps, show)
            for offer in cut(recording):
                if isinstance(offer, Crop):
                    tracks[offer.item["track_id"]] += 1
                yield offer
        end = recording.start + timedelta(seconds=recording.seconds)
        began = recording.start.isoformat(timespec="seconds")
        say(
            f"{title}: read {recording.seconds:,.1f} s from {began}"
            f" (tracks: {len(tracks):,}, crops: {tracks.total():,})"
        )
        if recording.jumps:
            say(
                f"{title}: its clock jumps in {recording.jumps:,} places. "
                "The frames after each jump are timed as if they followed at once."
            )


@contextmanager
def _progress(title: str) -> Iterator[Callable[[float], None]]:
    due = time.monotonic() + LINE_SECONDS

    def show(share: float) -> None:
        nonlocal due
        bar.update(task, completed=share)
        if not err.is_terminal and time.monotonic() > due:
            due = time.monotonic() + LINE_SECONDS
            say(f"{title}: {share:.0%}")

    with progress_bar() as bar:
        task = bar.add_task(printable(title), total=1)
        yield show


def _failing_if_none_stored(results: Iterable[IngestResult], why: str) -> Iterator[IngestResult]:
    statuses = set()
    for result in results:
        statuses.add(result.status)
        yield result
    if statuses <= {"skipped"}:  # a rejection has given its own cause, and fails the run too
        raise ServiceError(f"nothing was stored, as {why}")
