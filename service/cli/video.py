"""`passerby ingest-video`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from service.cli.sources import Zone, read_time, report, say
from service.cli.terminal import JsonOption, UrlOption, connect


def ingest_video(
    video: Annotated[Path, Argument(exists=True, help="A video file, or a folder of frames.")],
    tracks: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="A tracker's MOTChallenge file.")
    ],
    camera: Annotated[str, Option(help="The camera that took it.")],
    start: Annotated[str, Option(help="The first frame's time, such as 2026-03-14T09:30:00Z.")],
    timezone: Zone = None,
    fps: Annotated[
        float | None, Option(min=0.001, help="[default: the video's own times, or seqinfo.ini]")
    ] = None,
    per_track: Annotated[int, Option(min=1, help="The most crops to keep of a track.")] = 4,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a few good crops of each track in a recording. A second run adds nothing twice."""
    from service.domain.fields import Sighting
    from service.sources.mot import read_boxes
    from service.sources.sending import send
    from service.sources.video import Recording

    Sighting.checked({"camera_id": camera})
    recording = Recording(video, camera, read_time("--start", start, timezone), fps)
    offers = recording.offers(read_boxes(tracks), per_track)
    with closing(connect(url, say)) as client:
        report(send(client, offers), None, as_json)
