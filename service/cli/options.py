"""The options with which several commands show a person and narrow a search."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from service.cli.times import EXAMPLES

Images = Annotated[
    list[Path] | None, Argument(exists=True, dir_okay=False, help="Pictures of one person.")
]
GalleryIds = Annotated[
    list[str] | None, Option(metavar="ID", help="A stored crop of them. It may be repeated.")
]
Box = Annotated[str | None, Option(metavar="X1,Y1,X2,Y2", help="If the picture is a whole frame.")]
CameraId = Annotated[str | None, Option(metavar="NAME", help="The camera that took the pictures.")]
Timestamp = Annotated[
    str | None,
    Option(metavar="TIME", help="When --camera-id took them, so that travel times count."),
]
Cameras = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this camera. It may be repeated.")
]
ExcludedCameras = Annotated[
    list[str] | None, Option(metavar="NAME", help="Not this camera. It may be repeated.")
]
Since = Annotated[str | None, Option(metavar="TIME", help=f"Such as {EXAMPLES}, in local time.")]
Until = Annotated[str | None, Option(metavar="TIME", help="As --since. A day means its end.")]
MinScore = Annotated[float | None, Option(help="Leave out matches that score less.")]
Limit = Annotated[int, Option(min=1, help="The most to show.")]


def read_pictures(images: list[Path] | None) -> list[bytes]:
    return [image.read_bytes() for image in images or []]
