"""`passerby backup` and `passerby move-to-postgres`, which copy a whole gallery."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from service.cli.terminal import DataDirOption, err, out, printable, progress_bar
from service.domain.errors import ServiceError


def backup(
    target: Annotated[Path, Argument(help="A new or empty folder.")],
    data_dir: DataDirOption = None,
) -> None:
    """Copy a gallery, even while its server runs. The result is a data folder."""
    from service.client.local_servers import find_server
    from service.operations.backup import back_up
    from service.operations.data_folder import DataFolder
    from service.settings import ClientSettings, home

    settings = ClientSettings.load(data_dir=data_dir)
    named = settings.postgres and not (settings.url or settings.data_dir)
    server = None if named else find_server(settings.url, settings.data_dir)
    if settings.url and not (server or settings.data_dir or settings.postgres):
        raise ServiceError(f"run this on the machine of {settings.url}, with its --data-dir")
    source = settings.data_dir or (Path(server.data_dir) if server else home())
    postgres = server.database_url if server else settings.postgres
    with err.status("Copying"):
        back_up(DataFolder(source), DataFolder(target), postgres)
    copied = "the gallery in PostgreSQL" if postgres else source
    how = "with --data-dir and no PASSERBY_DATABASE_URL" if postgres else "with --data-dir"
    out.print(printable(f"Copied {copied}. To restore, serve a copy of {target} {how}."))


def move_to_postgres(
    data_dir: Annotated[Path | None, Option(help="[default: ~/.passerby]")] = None,
) -> None:
    """Copy a stopped server's gallery, whole, to the new database at PASSERBY_DATABASE_URL."""
    from service.inference.models import ModelCopies
    from service.operations.data_folder import DataFolder
    from service.settings import ClientSettings, home
    from service.store.cameras import Cameras
    from service.store.copying import copy_gallery
    from service.store.postgres import Postgres
    from service.store.sqlite import Sqlite

    settings = ClientSettings.load(data_dir=data_dir)
    folder = DataFolder(settings.data_dir or home())
    if not settings.postgres:
        raise ServiceError("set PASSERBY_DATABASE_URL to postgresql://USER:PASSWORD@HOST/DATABASE")
    if not folder.database.exists():
        raise ServiceError(f"{folder.path} holds no gallery")
    with (
        folder.claimed("Stop it first, so that no crop is left behind."),
        closing(Sqlite(folder.database)) as source,
        closing(Postgres(settings.postgres)) as target,
        progress_bar() as bar,
    ):
        task = bar.add_task("Copying", total=Cameras(source).total())
        rows = copy_gallery(source, target, lambda count: bar.advance(task, count))
        ModelCopies(folder.models, target).share_all()
    out.print(
        printable(
            f"Copied to {target.name}: crops {rows['crops']:,}, keys {rows['api_keys']:,}, "
            f"standing queries {rows['standing_queries']:,}, audit entries {rows['audit']:,}. "
            f"Serve with the same PASSERBY_DATABASE_URL, and then delete {folder.database}: "
            "deletions no longer reach it."
        )
    )
