"""`passerby ingest` and `ingest-frigate`."""

import math
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from service.cli.sources import StateDir, Zone, report, report_until_stopped
from service.cli.terminal import JsonOption, UrlOption, connect, say
from service.cli.times import EXAMPLES, read_moment, read_time
from service.domain.errors import ServiceError

if TYPE_CHECKING:
    from service.client.http import Client
    from service.sources.ledger import Ledger

SHEETS = (".csv", ".tsv", ".txt")


def ingest(
    source: Annotated[
        Path, Argument(exists=True, help="A folder of crops, one crop, or a CSV that lists them.")
    ],
    camera: Annotated[str | None, Option(help="The camera of every crop.")] = None,
    label: Annotated[str | None, Option(help="The label of every crop.")] = None,
    track: Annotated[str | None, Option(help="The track of every crop.")] = None,
    timestamp: Annotated[str | None, Option(help="[default: the file's modification time]")] = None,
    subfolders: Annotated[
        Literal["camera", "label", "track"] | None,
        Option(case_sensitive=False, help="What subfolders are named after."),
    ] = None,
    pattern: Annotated[
        str | None, Option(help="What paths say, such as '{camera}_*_{time}.jpg'.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Keep adding the folder's new files.")] = False,
    update: Annotated[
        bool, Option("--update", help="Give crops that are there the label, track and metadata.")
    ] = False,
    timezone: Zone = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(case_sensitive=False, help="Of dates such as 03/04/26, in a CSV or a path."),
    ] = None,
    state_dir: StateDir = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add crops to the gallery. A second run adds nothing twice."""
    from model.datasets.samples import files_under, is_picture
    from model.runtime.formats import FORMAT_NAMES
    from service.domain.fields import Sighting
    from service.sources.folder import FolderSource
    from service.sources.listing import Listing
    from service.sources.pattern import FIELDS, compile_pattern
    from service.sources.sending import send
    from service.sources.times import Clock

    moment = timestamp and read_time("--timestamp", timestamp, timezone).isoformat()
    given = {"camera_id": camera, "label": label, "track_id": track, "timestamp": moment}
    fields = {name: value for name, value in given.items() if value}
    Sighting.checked(fields)
    if watch and not source.is_dir():
        raise ServiceError("--watch takes a folder")
    if watch and update:
        raise ServiceError("--watch sends only new files, so run --update without it")
    named = subfolders or ("camera" if watch else None)
    root = source if source.is_dir() else source.parent
    folder = FolderSource(
        root,
        fields,
        named and FIELDS[named],
        compile_pattern(pattern) if pattern else None,
        Clock.for_column([], timezone, date_order),
    )

    if watch:
        from service.sources.watched import WatchedFolder

        with (
            closing(connect(url, say, math.inf)) as client,
            closing(_ledger(state_dir, client, str(source.resolve()))) as ledger,
        ):
            say(f"Watching {source}; Ctrl-C stops")
            report_until_stopped(WatchedFolder(folder, ledger).follow(client), as_json)
        return
    if source.is_file() and source.suffix.lower() in SHEETS:
        listing = Listing(source, fields, timezone, date_order)
        if listing.sheet.ignored:
            say(f"These columns are not used: {', '.join(listing.sheet.ignored)}")
        offers, total = listing.offers(), len(listing.sheet.rows)
    else:
        files = files_under(source) if source.is_dir() else [source]
        if not any(map(is_picture, files)):
            raise ServiceError(
                f"{source} holds no {FORMAT_NAMES} pictures. "
                "Save a spreadsheet as CSV; for a video, use ingest-video."
            )
        offers, total = map(folder.offer, files), len(files)
    with closing(connect(url, say)) as client:
        report(send(client, offers, update), total, as_json)


def ingest_frigate(
    frigate: Annotated[
        str, Option(envvar="PASSERBY_FRIGATE_URL", help="Such as http://frigate:5000.")
    ],
    mqtt: Annotated[str, Option(envvar="PASSERBY_MQTT_URL", help="Such as mqtt://broker:1883.")],
    topic_prefix: Annotated[
        str, Option(envvar="PASSERBY_FRIGATE_TOPIC_PREFIX", help="As in Frigate's configuration.")
    ] = "frigate",
    link: Annotated[
        str | None,
        Option(envvar="PASSERBY_FRIGATE_LINK", help="Frigate's address for a browser, if another."),
    ] = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help=f"Go back to {EXAMPLES}. [default: where it left off, or now]"),
    ] = None,
    timezone: Zone = None,
    ca_file: Annotated[
        Path | None,
        Option(
            envvar="PASSERBY_FRIGATE_CA_FILE",
            exists=True,
            dir_okay=False,
            help="Frigate's own certificate.",
        ),
    ] = None,
    state_dir: StateDir = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow Frigate, and add a crop of each person's event."""
    from service.sources.frigate.api import FrigateApi
    from service.sources.frigate.broker import Broker
    from service.sources.frigate.follower import Follower

    first = read_moment("--since", since, "start", timezone).timestamp() if since else None
    with (
        closing(FrigateApi(frigate, ca_file)) as api,
        closing(connect(url, say, math.inf)) as client,
        closing(_ledger(state_dir, client, api.site)) as ledger,
        closing(Broker(mqtt, topic_prefix, say)) as broker,
    ):
        follower = Follower(api, ledger, first, (link or api.site).rstrip("/"), say)
        report_until_stopped(follower.follow(broker, client), as_json)


def _ledger(folder: Path | None, client: Client, source: str) -> Ledger:
    from service.settings import home
    from service.sources.ledger import Ledger

    if not folder:
        home().mkdir(mode=0o700, exist_ok=True)  # a server may keep its gallery there later
    return Ledger(folder or home() / "sources", source, client.data_dir or client.url)
