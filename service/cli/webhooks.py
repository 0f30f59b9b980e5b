"""`passerby webhooks`"""

from contextlib import closing
from typing import Annotated

from typer import Argument, Exit

from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    print_listing,
    print_result,
    tell,
)

app = command_group("webhooks", "Set the addresses that alerts are posted to.")

Name = Annotated[str, Argument(help="What the watchlist calls it.")]


@app.command("set")
def set_webhook(
    name: Name,
    address: Annotated[
        str, Argument(envvar="PASSERBY_WEBHOOK_ADDRESS", help="Events are posted here.")
    ],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name an address, and print its signing secret. A name that exists keeps its secret."""
    with closing(connect(url)) as client:
        hook = client.post("/webhooks", name=name, url=address)
    text = f"{hook['name']} posts to {hook['origin']}, and signs with the secret {hook['secret']}"
    print_result(hook, as_json, text)


@app.command("list")
def list_webhooks(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show each webhook's name and host."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/webhooks")
    rows = [
        {
            "Name": hook["name"],
            "Host": hook["origin"],
            "State": "off, as it answered 410; set it again" if hook.get("disabled") else None,
        }
        for hook in reply["items"]
    ]
    print_listing(reply, as_json, rows, "There are no webhooks. `passerby webhooks set` sets one.")


@app.command("test")
def send_test(name: Name, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Send a test event, and fail unless it is delivered."""
    with closing(connect(url)) as client:
        reply = client.post(f"{_path(name)}/test")
    outcome = "was delivered" if reply["delivered"] else f"was not delivered: {reply['error']}"
    print_result(reply, as_json, f"The test event {outcome}")
    raise Exit(int(not reply["delivered"]))


@app.command()
def remove(name: Name, url: UrlOption = None) -> None:
    """Remove a webhook that the watchlist does not use."""
    with closing(connect(url)) as client:
        client.call("DELETE", _path(name))
    tell(f"Removed the webhook {name}")


def _path(name: str) -> str:
    from service.client.http import path_part

    return f"/webhooks/{path_part(name)}"
