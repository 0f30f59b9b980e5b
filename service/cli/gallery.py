"""`passerby ingest` and `passerby query`, which talk to a server."""

from collections import Counter
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from service.cli.terminal import (
    JsonOption,
    UrlOption,
    err,
    out,
    print_json,
    print_table,
    printable,
    progress_bar,
)
from service.errors import ServiceError

if TYPE_CHECKING:
    from service.client import Client

Cameras = Annotated[list[str] | None, Option(help="Repeat it for several cameras.")]
Time = Annotated[str | None, Option(help="Such as 2026-03-14T09:30:00+01:00.")]


class Subfolders(StrEnum):
    camera = "camera"
    label = "label"
    track = "track"


FIELD_OF = {Subfolders.camera: "camera_id", Subfolders.label: "label", Subfolders.track: "track_id"}


def ingest(
    folder: Annotated[Path, Argument(exists=True, help="Crops, at any depth; or one crop.")],
    camera: Annotated[str | None, Option(help="The camera of every crop.")] = None,
    label: Annotated[str | None, Option(help="The label of every crop.")] = None,
    track: Annotated[str | None, Option(help="The track of every crop.")] = None,
    timestamp: Annotated[
        str | None, Option(help="[default: each file's modification time]")
    ] = None,
    subfolders: Annotated[
        Subfolders | None, Option(help="What subfolders are named after.")
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a folder of crops to the gallery. A second run adds nothing twice."""
    from model.datasets.samples import files_under, is_picture
    from service.fields import Sighting
    from service.sources.folder import FolderSource

    given = {"camera_id": camera, "label": label, "track_id": track, "timestamp": timestamp}
    fields = {name: value for name, value in given.items() if value}
    Sighting.checked(fields)
    root, files = (folder, files_under(folder)) if folder.is_dir() else (folder.parent, [folder])
    pictures = [path for path in files if is_picture(path)]
    if not pictures:
        raise ServiceError(f"{folder} holds no JPEG, PNG, WebP, BMP or TIFF pictures")

    source = FolderSource(root, fields, FIELD_OF[subfolders] if subfolders else None)
    items = []
    with closing(connect(url)) as client, progress_bar() as bar:
        for path, outcome in bar.track(
            source.send(client, pictures), len(pictures), description="Adding"
        ):
            items.append({"file": str(path)} | outcome.model_dump())
            if outcome.error:
                err.print(printable(f"{path}: {outcome.error}"))

    statuses = Counter(item["status"] for item in items)
    counts = {status: statuses[status] for status in ("created", "duplicate", "rejected")}
    counts["skipped"] = len(files) - len(pictures)
    if as_json:
        print_json(counts | {"items": items})
    else:
        out.print(", ".join(f"{n:,} {status}" for status, n in counts.items()) + " (not pictures)")
    raise Exit(1 if counts["rejected"] else 0)


def query(
    images: Annotated[
        list[Path] | None, Argument(exists=True, dir_okay=False, help="Pictures of one person.")
    ] = None,
    gallery_id: Annotated[list[str] | None, Option(help="A stored crop to ask with.")] = None,
    top_k: Annotated[int, Option(help="The most matches to show.")] = 10,
    rerank: Annotated[bool, Option("--rerank", help="Order matches by shared neighbours.")] = False,
    box: Annotated[str | None, Option(help="x1,y1,x2,y2, if the picture is a whole frame.")] = None,
    camera_id: Annotated[str | None, Option(help="The camera that took the pictures.")] = None,
    camera: Cameras = None,
    exclude_camera: Cameras = None,
    since: Time = None,
    until: Time = None,
    min_score: Annotated[float | None, Option(help="Leave out matches that score less.")] = None,
    group_by: Annotated[
        Literal["track", "camera"] | None,
        Option(case_sensitive=False, help="Show only the best crop of each."),
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a person's sightings in the gallery, best first."""
    with closing(connect(url)) as client:
        found = client.query(
            [image.read_bytes() for image in images or []],
            gallery_id=gallery_id,
            top_k=top_k,
            rerank=rerank,
            box=box,
            camera_id=camera_id,
            camera=camera,
            exclude_camera=exclude_camera,
            since=since,
            until=until,
            min_score=min_score,
            group_by=group_by,
        )
    if as_json:
        print_json(found)
    elif not found["matches"]:
        out.print("No sightings: the gallery is empty, or the filters leave nothing.")
    else:
        rows = [
            {
                "Rank": match["rank"],
                "Score": f"{match['score']:.3f}",
                "Match": {True: "yes", False: "no", None: None}[match["is_match"]],
                "Camera": match["camera_id"],
                "Time (UTC)": match["timestamp"][:19].replace("T", " "),
                "Track": match["track_id"],
                "Label": match["label"],
                "File": match["metadata"].get("file"),
                "Id": match["id"],
            }
            for match in found["matches"]
        ]
        print_table(rows)


def connect(url: str | None) -> "Client":
    from service.client import Client
    from service.settings import ClientSettings

    return Client.from_settings(ClientSettings.load(url=url))
