"""`passerby keys`"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from service.cli.terminal import (
    DataDirOption,
    JsonOption,
    UrlOption,
    command_group,
    out,
    print_json,
    print_listing,
    say,
    tell,
)
from service.cli.times import local_time
from service.domain.access import LOCAL, Caller, Role
from service.domain.errors import ServiceError

if TYPE_CHECKING:
    from service.client.http import RemoteKeyring
    from service.store.keyring import Keyring

app = command_group("keys", "Create, list and revoke API keys.")

Name = Annotated[str, Argument(help="Whose it is. The audit trail shows this name.")]


@app.command()
def create(
    name: Name,
    role: Annotated[Role, Option(case_sensitive=False, help="What the key may do.")],
    url: UrlOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a key and print it. It can't be shown again."""
    from service.domain.fields import KeyForm

    form = KeyForm.checked({"name": name, "role": role})
    with _keyring(url, data_dir) as keyring:
        made = keyring.create(form.name, form.role, Caller(LOCAL))
    if as_json:
        print_json(made.model_dump(mode="json"))
    else:
        say(f"Made the {made.role} key {made.name}. It can't be shown again:")
        out.print(made.key)


@app.command("list")
def list_keys(
    url: UrlOption = None, data_dir: DataDirOption = None, as_json: JsonOption = False
) -> None:
    """Show each key's name, role and dates."""
    with _keyring(url, data_dir) as keyring:
        keys = keyring.all()
    listed = [key.model_dump(mode="json") for key in keys]
    rows = [
        {
            "Name": key["name"],
            "Role": key["role"],
            "Created": local_time(key["created"]),
            "Revoked": local_time(key["revoked"]),
        }
        for key in listed
    ]
    advice = "There are no keys but the owner's. `passerby keys create` makes one."
    print_listing(listed, as_json, rows, advice)


@app.command()
def revoke(name: Name, url: UrlOption = None, data_dir: DataDirOption = None) -> None:
    """Stop a key from working, at once."""
    with _keyring(url, data_dir) as keyring:
        keyring.revoke(name, Caller(LOCAL))
    tell(f"Revoked {name}")


@contextmanager
def _keyring(url: str | None, data_dir: Path | None) -> Iterator[Keyring | RemoteKeyring]:
    """A running server's, or else that of a database or a data folder."""
    from service.client.http import Client, RemoteKeyring
    from service.client.local_servers import find_server
    from service.settings import ClientSettings, home

    settings = ClientSettings.load(url=url, data_dir=data_dir)
    if settings.url or find_server(None, settings.data_dir):
        with closing(Client.from_settings(settings)) as client:
            yield RemoteKeyring(client)
        return

    from service.operations.data_folder import DataFolder
    from service.store.keyring import Keyring
    from service.store.postgres import Postgres
    from service.store.sqlite import Sqlite

    if settings.postgres:
        with closing(Postgres(settings.postgres)) as shared:
            yield Keyring(shared)
        return
    folder = DataFolder(settings.data_dir or home())
    if not folder.database.exists():
        raise ServiceError(f"no server is running, and {folder.path} holds no gallery")
    advice = "Set PASSERBY_URL and PASSERBY_API_KEY to reach it."
    with folder.claimed(advice), closing(Sqlite(folder.database)) as database:
        say(f"No server is running; these are the keys in {folder.path}")
        yield Keyring(database)
