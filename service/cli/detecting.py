"""What `ingest-video` and `watch` share: the detector and its options."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from service.cli.terminal import say
from service.domain.errors import ServiceError

if TYPE_CHECKING:
    from model.detection.detector import Detector
    from service.client.http import Client

DetectorFile = Annotated[
    Path | None,
    Option(
        envvar="PASSERBY_DETECTOR",
        exists=True,
        dir_okay=False,
        help="A YOLOX or Ultralytics ONNX file. [default: YOLOX-Nano, downloaded once]",
    ),
]
DetectSize = Annotated[
    int | None,
    Option(min=64, max=2048, help="Raise it for distant people. [default: the detector's own]"),
]
DetectFps = Annotated[float, Option(min=2, max=240, help="Frames to look at in each second.")]
PerTrack = Annotated[int, Option(min=1, help="The most crops to keep of a track.")]
MinHeight = Annotated[int, Option(min=24, help="Of a detected person who is stored, in pixels.")]


def state_folder(given: Path | None) -> Path:
    from service.settings import home

    if not given:
        with suppress(OSError):  # whatever needs the folder says so itself
            home().mkdir(mode=0o700, exist_ok=True)  # a server may keep its gallery there later
    return given or home() / "sources"


def server_digest(client: Client) -> str:
    """Returns a short name for the server, which stays the same when a local one changes port."""
    return hashlib.sha256(ascii(client.data_dir or client.url).encode()).hexdigest()[:16]


def load_detector(file: Path | None, device: str, size: int | None, folder: Path) -> Detector:
    """Loads the libraries first, so that nothing is downloaded for a command that can't run."""
    from threadpoolctl import threadpool_limits

    from model.detection.detector import Detector
    from service.client.default_detector import default_detector

    try:
        import trackers  # noqa: F401
    except ModuleNotFoundError:
        raise
    except ImportError as error:
        raise ServiceError(
            f"the tracker can't load OpenCV ({error}). "
            "On Debian or Ubuntu, install the packages libgl1 and libglib2.0-0."
        ) from None
    threadpool_limits(1, user_api="blas")  # the tracker's matrices are tiny, and idle threads spin
    detector = Detector(file or default_detector(folder, say), device, side=size)
    if detector.cuda_warning:
        say(detector.cuda_warning)
    return detector
