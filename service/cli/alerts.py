"""`passerby alerts`, the inbox of the watchlist."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option

from service.cli import options
from service.cli.columns import Json, judgement, place
from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    counted,
    print_listing,
    print_result,
    say,
)

app = command_group("alerts", "Read and acknowledge the watchlist's alerts.")


@app.command("list")
def list_alerts(
    everything: Annotated[bool, Option("--all", help="Show acknowledged alerts too.")] = False,
    limit: options.Limit = 100,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the alerts that are waiting, newest first."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/alerts", params={"limit": limit, "all": everything})
    print_listing(reply, as_json, [*map(_row, reply["items"])], "No alerts are waiting.")
    if (unseen := reply["waiting"] - sum(not each["acknowledged"] for each in reply["items"])) > 0:
        say(f"The inbox has {counted(unseen, 'older alert')} too. Raise --limit to see more.")


@app.command()
def acknowledge(
    ids: Annotated[list[str], Argument(metavar="ALERT", help="The alerts' ids.")],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take alerts out of the inbox, for every operator."""
    with closing(connect(url)) as client:
        reply = client.post("/alerts/acknowledge", id=ids)
    print_result(reply, as_json, f"Acknowledged {counted(reply['acknowledged'], 'alert')}")


def _row(alert: Json) -> Json:
    watched, match = alert["standing_query"], alert["match"]
    return (
        {"Watched": watched["name"] or watched["id"]}
        | place(match)
        | judgement(match)
        | {"Acknowledged by": alert["acknowledged_by"], "Crop": match["id"], "Alert": alert["id"]}
    )
