"""`passerby watchlist`, which manages the standing queries."""

from contextlib import closing
from datetime import timedelta
from typing import Annotated, Literal

from typer import Argument, Option

from service.cli import options
from service.cli.columns import Json
from service.cli.lookup import check_cameras, standing_query_id
from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    print_listing,
    print_result,
    tell,
)
from service.cli.times import expiry_field, local_time

app = command_group("watchlist", "Be alerted when a person is seen again.")


@app.command()
def add(
    expires: Annotated[
        str,
        Option(metavar="TIME", help="A length from now, such as 8h; or a time, or a day's end."),
    ],
    images: options.Images = None,
    gallery_id: options.GalleryIds = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What its alerts call it.")] = None,
    box: options.Box = None,
    camera_id: options.CameraId = None,
    camera: options.Cameras = None,
    exclude_camera: options.ExcludedCameras = None,
    verdict: Annotated[
        Literal["sure", "possible"],
        Option(case_sensitive=False, help="The least verdict that raises an alert."),
    ] = "sure",
    min_score: options.MinScore = None,
    cooldown: Annotated[
        str | None, Option(metavar="LENGTH", help="No two alerts within this, such as 10m.")
    ] = None,
    old_footage: Annotated[
        bool, Option("--old-footage", help="Alert on crops that come over an hour late too.")
    ] = False,
    webhook: Annotated[
        str | None, Option(metavar="NAME", help="Where alerts go, if there are several webhooks.")
    ] = None,
    inbox_only: Annotated[bool, Option("--inbox-only", help="Use no webhook.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Raise an alert for each new track of a person."""
    until = expiry_field("--expires", expires)
    with closing(connect(url)) as client:
        check_cameras(client, expected=[*(camera or []), *(exclude_camera or []), camera_id])
        rates = client.call("GET", "/standing-queries")["false_alerts"]
        query = client.post(
            "/standing-queries",
            options.read_pictures(images),
            repeatable=False,
            expires=until,
            gallery_id=gallery_id,
            name=name,
            box=box,
            camera_id=camera_id,
            camera=camera,
            exclude_camera=exclude_camera,
            verdict=verdict,
            min_score=min_score,
            cooldown=cooldown,
            old_footage=old_footage,
            webhook=webhook,
            inbox_only=inbox_only,
        )
    print_result(query | {"false_alerts": rates}, as_json, _summary(query))
    if not as_json:
        tell(_false_alerts(rates, [verdict]))


@app.command("list")
def list_watched(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show who is watched for, and until when."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/standing-queries")
    rows = [_row(query) for query in reply["items"]]
    print_listing(
        reply, as_json, rows, "The watchlist is empty. `passerby watchlist add` adds to it."
    )
    if rows and not as_json:
        tell(_false_alerts(reply["false_alerts"], sorted({row["Verdict"] for row in rows})))


@app.command()
def remove(
    query: Annotated[str, Argument(metavar="NAME|ID", help="As the list shows it.")],
    url: UrlOption = None,
) -> None:
    """Stop watching for a person, and delete their pictures."""
    with closing(connect(url)) as client:
        client.call("DELETE", f"/standing-queries/{standing_query_id(client, query)}")
    tell(f"Removed {query} from the watchlist")


def _summary(query: Json) -> str:
    webhook = f" and to the webhook {query['webhook']}" if query["webhook"] else ""
    return (
        f"Watching for {query['name'] or 'this person'} ({query['id']}) until "
        f"{local_time(query['expires'])}. Alerts go to the inbox{webhook}."
    )


def _false_alerts(rates: dict[str, float] | None, verdicts: list[str]) -> str:
    if rates is None:
        return "The model gives no verdicts yet, so false alerts depend on --min-score alone."
    figures = " and ".join(f"about {rates[verdict]:g} at `{verdict}`" for verdict in verdicts)
    return f"False alerts to expect for each watched person, in 10,000 passers-by: {figures}."


def _row(query: Json) -> Json:
    events = query["events"]
    delivered = ", ".join(f"{events[state]:,} {state}" for state in ("sent", "waiting", "failed"))
    return {
        "Name": query["name"],
        "Expires": local_time(query["expires"]),
        "By": query["who"],
        "Verdict": query["verdict"],
        "Min. score": query["min_score"],
        "Cameras": ", ".join(query["camera"]) or None,
        "Not on": ", ".join(query["exclude_camera"]) or None,
        "Cooldown": timedelta(seconds=query["cooldown_seconds"]) or None,
        "In old footage": "alerts" if query["old_footage"] else query["old_matches"] or None,
        "Webhook": query["webhook"],
        "Events": query["webhook"] and delivered,
        "Error": events["error"],
        "Id": query["id"],
    }
