"""`passerby query` and `passerby route`, which search the gallery for one person."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from service.cli import options
from service.cli.columns import Json, judgement, origin, place
from service.cli.lookup import case_id, check_cameras
from service.cli.terminal import JsonOption, UrlOption, connect, print_listing, say
from service.cli.times import period_fields, time_field

NO_SIGHTINGS = "No sightings: the gallery is empty, or no crop passes the filters."
NO_ROUTE = (
    "No sightings: no crop that passes the filters is a good enough match. "
    "Add --verdict unlikely to see the nearest, or --box if the picture is a whole frame."
)

Verdict = Literal["sure", "possible", "unlikely"]
Case = Annotated[
    str | None,
    Option(metavar="NAME|ID", help="Search with a case's pictures and its marked sightings."),
]
Upper = Annotated[str | None, Option(metavar="COLOUR", help="The top's colour, such as red.")]
Lower = Annotated[str | None, Option(metavar="COLOUR", help="That of the trousers or skirt.")]
Rerank = Annotated[bool, Option("--rerank", help="Weigh matches by shared neighbours.")]


def query(
    images: options.Images = None,
    gallery_id: options.GalleryIds = None,
    case: Case = None,
    upper: Upper = None,
    lower: Lower = None,
    box: options.Box = None,
    camera_id: options.CameraId = None,
    timestamp: options.Timestamp = None,
    camera: options.Cameras = None,
    exclude_camera: options.ExcludedCameras = None,
    since: options.Since = None,
    until: options.Until = None,
    verdict: Annotated[
        Verdict | None, Option(case_sensitive=False, help="The least verdict to show.")
    ] = None,
    min_score: options.MinScore = None,
    top_k: Annotated[int, Option(help="The most matches to show.")] = 10,
    rerank: Rerank = False,
    group_by: Annotated[
        Literal["track", "camera"] | None,
        Option(case_sensitive=False, help="Show only the best crop of each."),
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a person by picture or clothing, best match first."""
    found = _search(
        "/query",
        url,
        images,
        any_camera=as_json,  # programs rely on a camera with no crops matching nothing
        gallery_id=gallery_id,
        case=case,
        upper=upper,
        lower=lower,
        box=box,
        camera_id=camera_id,
        timestamp=timestamp,
        camera=camera,
        exclude_camera=exclude_camera,
        since=since,
        until=until,
        verdict=verdict,
        min_score=min_score,
        top_k=top_k,
        rerank=rerank,
        group_by=group_by,
    )
    rows = [
        {"Rank": match["rank"]} | judgement(match) | place(match) | _details(match)
        for match in found["matches"]
    ]
    print_listing(found, as_json, rows, NO_SIGHTINGS)


def route(
    images: options.Images = None,
    gallery_id: options.GalleryIds = None,
    case: Case = None,
    upper: Upper = None,
    lower: Lower = None,
    box: options.Box = None,
    camera_id: options.CameraId = None,
    timestamp: options.Timestamp = None,
    camera: options.Cameras = None,
    exclude_camera: options.ExcludedCameras = None,
    since: options.Since = None,
    until: options.Until = None,
    verdict: Annotated[
        Verdict | None,
        Option(case_sensitive=False, help="The least verdict to show. [default: possible]"),
    ] = None,
    min_score: options.MinScore = None,
    top_k: Annotated[int, Option(help="The most sightings to show.")] = 100,
    rerank: Rerank = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show where a person went, in order of time."""
    found = _search(
        "/route",
        url,
        images,
        any_camera=False,
        gallery_id=gallery_id,
        case=case,
        upper=upper,
        lower=lower,
        box=box,
        camera_id=camera_id,
        timestamp=timestamp,
        camera=camera,
        exclude_camera=exclude_camera,
        since=since,
        until=until,
        verdict=verdict,
        min_score=min_score,
        top_k=top_k,
        rerank=rerank,
    )
    rows = [
        place(each, each["span"]) | judgement(each) | _details(each) for each in found["sightings"]
    ]
    print_listing(found, as_json, rows, NO_ROUTE)
    if len(rows) == top_k:
        say(f"These are the best {top_k:,}, and there may be more. Raise --top-k to see them.")


def _search(
    path: str, url: str | None, images: list[Path] | None, any_camera: bool, **fields: Any
) -> Json:
    """Sends the options as the call's fields. Unless `any_camera`, each --camera must be known."""
    fields |= period_fields(fields["since"], fields["until"])
    fields["timestamp"] = time_field("--timestamp", fields["timestamp"], None)
    cameras = fields["camera"] or []
    named = [*cameras, *(fields["exclude_camera"] or []), fields["camera_id"]]
    with closing(connect(url)) as client:
        check_cameras(client, needed=[] if any_camera else cameras, expected=named)
        if fields["case"] is not None:
            fields["case"] = case_id(client, fields["case"])
        return client.post(path, options.read_pictures(images), **fields)


def _details(match: Json) -> Json:
    confirmed = {"Confirmed": "yes" if match["confirmed"] else None}
    return confirmed | origin(match) | {"Playback": match["playback_url"]}
