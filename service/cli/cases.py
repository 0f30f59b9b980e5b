"""`passerby case`"""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from typer import Argument, BadParameter, Option

from service.cli import case_text, options
from service.cli.lookup import case_id, check_cameras
from service.cli.terminal import (
    JsonOption,
    UrlOption,
    command_group,
    connect,
    print_json,
    print_listing,
    print_result,
    tell,
)
from service.cli.times import time_field
from service.domain import limits
from service.domain.errors import ServiceError
from service.domain.files import for_owner_only

app = command_group("case", "Keep confirmed sightings, and write a report.")

Case = Annotated[str, Argument(help="The case's name or id.")]
Notes = Annotated[str | None, Option(metavar="TEXT", help="They appear in the report.")]
Hold = Annotated[
    str | None,
    Option(
        metavar="LENGTH",
        help="How long after its opening retention spares its confirmed crops, "
        f"up to {limits.HOLD_DAYS}d.",
    ),
]


@app.command("open")
def open_case(
    name: Annotated[str, Argument(help="Such as an incident's number.")],
    images: options.Images = None,
    gallery_id: options.GalleryIds = None,
    box: options.Box = None,
    camera_id: options.CameraId = None,
    timestamp: options.Timestamp = None,
    notes: Notes = None,
    hold: Hold = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Open a case about a person. It may begin with no picture."""
    seen = time_field("--timestamp", timestamp, None)
    with closing(connect(url)) as client:
        check_cameras(client, expected=[camera_id])
        case = client.post(
            "/cases",
            options.read_pictures(images),
            repeatable=False,
            name=name,
            gallery_id=gallery_id,
            box=box,
            camera_id=camera_id,
            timestamp=seen,
            notes=notes,
            hold=hold,
        )
    print_result(case, as_json, case_text.summary(case))


@app.command("list")
def list_cases(
    limit: options.Limit = 100, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Show the open cases and then the closed ones."""
    with closing(connect(url)) as client:
        reply = client.call("GET", "/cases", params={"limit": limit})
    rows = [case_text.row(case) for case in reply["items"]]
    print_listing(reply, as_json, rows, "There are no cases. `passerby case open` opens one.")


@app.command()
def show(case: Case, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show a case with its marked sightings."""
    with closing(connect(url)) as client:
        whole = client.call("GET", f"/cases/{case_id(client, case)}")
    if as_json:
        print_json(whole)
    else:
        case_text.print_whole(whole)


@app.command()
def mark(
    case: Case,
    mark: Annotated[
        Literal["right", "wrong", "none"],
        Argument(case_sensitive=False, help="Whether they show the person; none takes a mark off."),
    ],
    ids: Annotated[list[str], Argument(metavar="ID", help="A crop of each sighting.")],
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark sightings as right or wrong. A mark holds for the crop's whole track."""
    _change(url, case, as_json, "/marks", gallery_id=ids, mark=mark)


@app.command()
def change(
    case: Case,
    name: Annotated[str | None, Option(metavar="TEXT", help="A new name.")] = None,
    notes: Notes = None,
    hold: Hold = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a case's name, notes or hold. Empty notes take the old ones away."""
    if not (name or hold) and notes is None:
        raise BadParameter("give --name, --notes or --hold")
    # The server takes an empty field for an absent one, and a space for no notes.
    _change(url, case, as_json, name=name, notes=" " if notes == "" else notes, hold=hold)


@app.command()
def close(case: Case, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Close a case. Retention then applies to its crops."""
    _change(url, case, as_json, closed=True)


@app.command()
def reopen(case: Case, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Open a closed case again."""
    _change(url, case, as_json, closed=False)


@app.command()
def report(
    case: Case,
    file: Annotated[
        Path | None, Option("--out", help="A new file. [default: case-ID.html in this folder]")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Such as Europe/Paris. [default: the server's]")
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the report to a file that only you can read."""
    with closing(connect(url)) as client:
        own_id = case_id(client, case)
        file = file or Path(f"case-{own_id[:8]}.html")
        # The file is made first, so that the audit trail names no report that could not be saved.
        with _new_private_file(file) as stream:
            page = client.download(f"/cases/{own_id}/report", params={"timezone": timezone})
            stream.write(page)
    digest = hashlib.sha256(page).hexdigest()
    print_result({"file": str(file), "sha256": digest}, as_json, f"Wrote {file}, SHA-256 {digest}")


@app.command()
def delete(case: Case, url: UrlOption = None) -> None:
    """Delete a case with its marks. The gallery's crops stay."""
    with closing(connect(url)) as client:
        client.call("DELETE", f"/cases/{case_id(client, case)}")
    tell(f"Deleted the case {case}")


def _change(url: str | None, case: str, as_json: bool, part: str = "", **fields: Any) -> None:
    with closing(connect(url)) as client:
        changed = client.post(f"/cases/{case_id(client, case)}{part}", **fields)
    print_result(changed, as_json, case_text.summary(changed))


@contextmanager
def _new_private_file(file: Path) -> Iterator[BinaryIO]:
    """Yields a file that only its owner can read, and removes it again if the writing fails."""
    if file.exists():
        raise ServiceError(f"{file} exists, and a report overwrites nothing; give another --out")
    with open(file, "xb", opener=for_owner_only) as stream:
        try:
            yield stream
            stream.flush()
        except BaseException:
            file.unlink()
            raise
