"""How a command finds a server that the same user runs on the same machine.

A running server keeps a locked, owner-only note of its address and of a key made for that run. So
the lasting key is never copied, and no key is sent to a port that its server has left.
"""

import fcntl
import json
import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from service.domain.errors import ServiceError
from service.domain.files import for_owner_only
from service.settings import home

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalServer:
    url: str
    data_dir: str
    database_url: str | None = field(default=None, repr=False)
    key: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)


@contextmanager
def announced(server: LocalServer) -> Iterator[None]:
    note = _notes() / f"{secrets.token_hex(8)}.json"
    with ExitStack() as stack:
        try:
            home().mkdir(mode=0o700, exist_ok=True)
            _notes().mkdir(mode=0o700, exist_ok=True)
            draft = note.with_suffix(".draft")
            file = stack.enter_context(open(draft, "w", opener=for_owner_only))
            fcntl.flock(file, fcntl.LOCK_EX)
            print(json.dumps(asdict(server)), file=file, flush=True)
            draft.replace(note)
            stack.callback(note.unlink, missing_ok=True)
        except OSError as error:
            log.warning("Commands here will need PASSERBY_URL and PASSERBY_API_KEY: %s", error)
        yield


def find_server(url: str | None, data_dir: Path | None) -> LocalServer | None:
    servers = _running_servers()
    if url is not None:
        servers = [s for s in servers if s.url == url.replace("//localhost:", "//127.0.0.1:")]
    elif data_dir is not None:
        servers = servers_on(data_dir)
    if len({(server.data_dir, server.database_url) for server in servers}) > 1:  # not replicas
        choices = ", ".join(f"{server.url} ({server.data_dir})" for server in servers)
        raise ServiceError(
            f"several servers are running; set PASSERBY_URL or PASSERBY_DATA_DIR: {choices}"
        )
    return servers[0] if servers else None


def servers_on(data_dir: Path) -> list[LocalServer]:
    return [server for server in _running_servers() if server.data_dir == str(data_dir.resolve())]


def _running_servers() -> list[LocalServer]:
    servers = []
    for note in sorted(_notes().glob("*.json")):
        with suppress(FileNotFoundError), note.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                note.unlink()  # its server was killed
            except BlockingIOError:
                servers.append(LocalServer(**json.load(file)))
    return servers


def _notes() -> Path:
    return home() / "running"
