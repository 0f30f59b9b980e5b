"""`passerby backup`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from service.cli.terminal import DataDirOption, err, out, printable
from service.errors import ServiceError


def backup(
    target: Annotated[Path, Argument(help="A new or empty folder.")],
    data_dir: DataDirOption = None,
) -> None:
    """Copy a data folder, even while its server runs. To restore, serve the copy."""
    from service.data_folder import DataFolder
    from service.local_servers import find_server
    from service.settings import ClientSettings, home

    settings = ClientSettings.load(data_dir=data_dir)
    source = settings.data_dir
    if source is None:
        server = find_server(settings.url, None)
        if settings.url and not server:
            raise ServiceError(f"run this on the machine of {settings.url}, with its --data-dir")
        source = Path(server.data_dir) if server else home()
    with err.status("Copying"):
        DataFolder(source).copy_to(target)
    out.print(printable(f"Copied {source}. To restore: passerby serve --data-dir {target}"))
