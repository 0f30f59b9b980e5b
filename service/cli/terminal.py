"""What the commands share: options, and how they talk to a terminal."""

import json
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from rich.progress import Progress

    from service.client.http import Client

SOURCE_PATIENCE = 600  # seconds

# Labels and file names are users' text, so nothing printed is read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


DeviceOption = Annotated[
    Device, typer.Option(envvar="PASSERBY_DEVICE", case_sensitive=False, help="Where to run.")
]
UrlOption = Annotated[
    str | None, typer.Option(help="The server; also PASSERBY_URL. [default: yours on this machine]")
]
DataDirOption = Annotated[
    Path | None, typer.Option(help="[default: the running server's, or else ~/.passerby]")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def command_group(name: str, summary: str) -> typer.Typer:
    return typer.Typer(name=name, help=summary, no_args_is_help=True, rich_markup_mode=None)


def connect(
    url: str | None, say: Callable[[str], None] | None = None, patience: float = SOURCE_PATIENCE
) -> Client:
    """With `say`, the client is a source's: it waits for a server that is away, and says so."""
    from service.client.http import Client, Waiting
    from service.settings import ClientSettings

    return Client.from_settings(ClientSettings.load(url=url), say and Waiting(patience, say))


def progress_bar() -> Progress:
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    return Progress(
        *columns, TimeRemainingColumn(), console=err, transient=True, disable=not err.is_terminal
    )


def printable(value: object) -> str:
    """No control character reaches the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def tell(text: str) -> None:
    """Prints a line of a command's result."""
    out.print(printable(text))


def say(text: str) -> None:
    """Prints a line on standard error, where it stays out of a result that a program reads."""
    err.print(printable(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def print_table(rows: list[dict[str, Any]]) -> None:
    """Empty columns are left out. Cells are never cut short: an id is of use only whole."""
    headings = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if row[name] is None else printable(row[name]) for name in headings))
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_result(reply: object, as_json: bool, text: str) -> None:
    """Prints the server's reply for a program, or a sentence for a person."""
    if as_json:
        print_json(reply)
    else:
        tell(text)


def print_listing(reply: object, as_json: bool, rows: list[dict[str, Any]], if_none: str) -> None:
    """Prints the server's reply for a program, or a table for a person."""
    if rows and not as_json:
        print_table(rows)
    else:
        print_result(reply, as_json, if_none)
