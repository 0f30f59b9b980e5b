"""`passerby watch`"""

import math
import sqlite3
from contextlib import ExitStack, closing
from datetime import datetime
from typing import Annotated

from typer import Argument, Option

from service.cli import detecting
from service.cli.sources import StateDir, report_until_stopped
from service.cli.terminal import Device, DeviceOption, JsonOption, UrlOption, connect, say
from service.domain.errors import ServiceError
from service.sources.video.options import Options


def watch(
    # A list, as the parser would print a second address, with its password, in its complaint.
    source: Annotated[
        list[str],
        Argument(
            metavar="URL|FILE",
            envvar="PASSERBY_CAMERAS",
            help='A stream such as rtsp://host/path, or a file with lines of door = "rtsp://…".',
        ),
    ],
    camera: Annotated[str | None, Option(help="The name of the stream's camera.")] = None,
    per_track: detecting.PerTrack = Options.per_track,
    detector: detecting.DetectorFile = None,
    device: DeviceOption = Device.auto,
    detect_fps: detecting.DetectFps = Options.rate,
    detect_size: detecting.DetectSize = None,
    min_height: detecting.MinHeight = Options.min_height,
    queue_mb: Annotated[
        int, Option(min=1, help="The most to keep on disk while the server is away.")
    ] = 500,
    metrics_port: Annotated[
        int | None, Option(min=1, max=65535, help="Serve Prometheus metrics on this port.")
    ] = None,
    metrics_host: Annotated[str, Option(help="The address to serve them on.")] = "127.0.0.1",
    state_dir: StateDir = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow live cameras, and add a few good crops of each person who passes."""
    from service.sources.video.live.cameras import read_cameras
    from service.sources.video.live.disk_queue import DiskQueue

    cameras, folder = read_cameras(source, camera), detecting.state_folder(state_dir)
    with ExitStack() as stack:
        client = stack.enter_context(closing(connect(url, _log, math.inf)))
        network = detecting.load_detector(detector, device, detect_size, folder)
        from service.sources.video.live.watcher import Watcher

        if metrics_port:
            _serve_metrics(metrics_host, metrics_port)
        file = folder / f"queue-{detecting.server_digest(client)}.sqlite"
        try:
            queue = stack.enter_context(closing(DiskQueue(file, queue_mb * 10**6)))
        except sqlite3.Error as error:
            raise ServiceError(f"can't use the queue {file}: {error}") from None
        _log(f"Watching {', '.join(each.name for each in cameras)} with {network}; Ctrl-C stops")
        options = Options(detect_fps, per_track, min_height)
        with closing(Watcher(cameras, network, options, queue, client, _log)) as watcher:
            report_until_stopped(watcher.results(), as_json, watcher.last_results())
        if left := len(queue):
            _log(f"{left:,} crops stay in {file}, and are sent at the next start")


def _serve_metrics(host: str, port: int) -> None:
    from prometheus_client import start_http_server

    from service.sources.video.live.metrics import REGISTRY

    try:
        start_http_server(port, host, REGISTRY)
    except OSError as error:
        raise ServiceError(f"can't serve metrics on {host} port {port}: {error.strerror}") from None


def _log(text: str) -> None:
    say(f"{datetime.now().astimezone().isoformat(timespec='seconds')} {text}")
