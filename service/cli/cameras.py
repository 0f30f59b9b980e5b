"""`passerby cameras`"""

from contextlib import closing
from typing import Annotated

from typer import Argument, BadParameter, Option

from service.cli.lookup import check_cameras
from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    print_listing,
    print_result,
)

app = command_group("cameras", "See the cameras, and link them to their footage.")


@app.command("list")
def list_cameras(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show each camera's crops and playback address."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/cameras")
    rows = [
        {"Camera": each["name"], "Crops": f"{each['crops']:,}", "Playback": each["playback"]}
        for each in reply["items"]
    ]
    print_listing(reply, as_json, rows, "No camera has crops yet.")


@app.command()
def links(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show the learned travel times between cameras."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/cameras/links")
    rows = [
        {
            "From": link["source"],
            "To": link["target"],
            "Usually": f"{link['usual']:.0f} s",
            "Middle 80%": f"{link['shortest']:.0f} to {link['longest']:.0f} s",
            "Matches": f"{link['matches']:,}",
        }
        for link in reply["items"]
    ]
    advice = "No links are known yet. They are learned from people whom two cameras have seen."
    print_listing(reply, as_json, rows, advice)


@app.command()
def playback(
    camera: Annotated[str, Argument(help="The camera's name.")],
    template: Annotated[
        str | None, Argument(help="Such as 'https://nvr.lan/play?camera={camera}&start={unix-10}'.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Take its address away instead.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a camera the address of its footage."""
    if clear == bool(template):
        raise BadParameter("give either a template or --clear")
    with closing(connect(url)) as client:
        check_cameras(client, expected=[camera])
        reply = client.post("/cameras", name=camera, playback=template)
    print_result(reply, as_json, f"Sightings on {camera} link to {template or 'no footage'}")
