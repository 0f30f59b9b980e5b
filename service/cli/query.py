"""`passerby query`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from service.cli.terminal import JsonOption, UrlOption, connect, out, print_json, print_table

Cameras = Annotated[list[str] | None, Option(help="Repeat it for several cameras.")]
Time = Annotated[str | None, Option(help="Such as 2026-03-14T09:30:00+01:00.")]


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
    verdict: Annotated[
        Literal["sure", "possible", "unlikely"] | None,
        Option(case_sensitive=False, help="The least verdict to show."),
    ] = None,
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
            verdict=verdict,
            min_score=min_score,
            group_by=group_by,
        )
    if as_json:
        print_json(found)
    elif not found["matches"]:
        out.print(
            "No sightings: the gallery is empty, or no crop has that camera, time or verdict."
        )
    else:
        rows = [
            {
                "Rank": match["rank"],
                "Score": f"{match['score']:.3f}",
                "Verdict": match["verdict"],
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
