"""`passerby labels`, which gathers the labels that `passerby adapt` learns from."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from service.cli import options
from service.cli.columns import Json, judgement, origin, place
from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    counted,
    print_listing,
    print_result,
    tell,
)

app = command_group("labels", "Say which crops show the same person.")

CropId = Annotated[str, Argument(help="The id of a crop of the pair.")]


@app.command()
def pairs(limit: options.Limit = 20, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show pairs that may be one person, the most useful first."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/pairs", params={"limit": limit})
    rows = [row for number, pair in enumerate(reply["items"], 1) for row in _rows(number, pair)]
    print_listing(reply, as_json, rows, "There are no pairs to ask about.")
    if not as_json:
        tell(
            f"People who are labelled on two cameras: {reply['people']:,}. "
            f"`passerby adapt` needs {reply['needed']:,}."
        )


@app.command()
def answer(
    first: CropId,
    second: CropId,
    reply: Annotated[
        Literal["same", "different"],
        Argument(metavar="same|different", case_sensitive=False, help="Is it one person?"),
    ],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether two crops show one person. If so, both tracks get one label."""
    with closing(connect(url)) as client:
        done = client.post("/pairs", gallery_id=[first, second], same=reply == "same")
    label = done["label"]
    text = f"Both tracks are labelled {label}" if label else "This pair will not be asked again."
    print_result(done, as_json, text)


@app.command("import")
def import_labels(
    file: Annotated[
        Path,
        Argument(exists=True, dir_okay=False, help="A CSV with the columns label, and id or file."),
    ],
    whole_tracks: Annotated[
        bool, Option("--whole-tracks", help="Also label the other crops of their tracks.")
    ] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Label stored crops from a CSV file. If one row is at fault, none is applied."""
    table = {"table": ("table", file.read_bytes())}
    with closing(connect(url)) as client:
        reply = client.call("POST", "/labels", files=table, data={"whole_tracks": whole_tracks})
    print_result(reply, as_json, f"Labelled {counted(reply['labelled'], 'crop')}")


def _rows(number: int, pair: Json) -> list[Json]:
    """Returns a row for each of the pair's two crops."""
    head = {"Pair": number} | judgement(pair)
    crops = ((head, pair["first"]), (dict.fromkeys(head), pair["second"]))
    return [start | place(record) | origin(record) for start, record in crops]
