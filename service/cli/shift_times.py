"""`passerby shift-times`"""

from contextlib import closing
from typing import Annotated

from typer import Option

from service.cli import options
from service.cli.lookup import check_cameras
from service.cli.terminal import JsonOption, UrlOption, connect, counted, print_result
from service.cli.times import period_fields


def shift_times(
    camera: Annotated[
        list[str], Option(metavar="NAME", help="Whose clock was wrong. It may be repeated.")
    ],
    by: Annotated[
        str, Option(metavar="LENGTH", help="What to add to each time, such as 90s or -1h.")
    ],
    since: options.Since = None,
    until: options.Until = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count the crops.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct the times of a camera with a wrong clock.

    --since and --until choose crops by the times that they have now.
    """
    period = period_fields(since, until)
    with closing(connect(url)) as client:
        check_cameras(client, needed=camera)
        reply = client.post(
            "/shift-times", (), repeatable=dry_run, camera=camera, by=by, dry_run=dry_run, **period
        )
    verb = "This would shift" if dry_run else "Shifted"
    print_result(reply, as_json, f"{verb} {counted(reply['matched'], 'crop')} by {by}")
