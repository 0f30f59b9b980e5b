"""Real PostgreSQL, Milvus and Mosquitto servers on loopback, for the trials and the tests."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from pymilvus import MilvusClient

START_SECONDS = 60


class Daemon(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.user: str | None = None

    @abstractmethod
    def command(self) -> list[str]: ...

    def start(self) -> None:
        log, deadline = self.folder / "log", time.monotonic() + START_SECONDS
        with log.open("a") as file:
            self._process = subprocess.Popen(
                self.command(), stdout=file, stderr=file, user=self.user, cwd=self.folder
            )
        while not self.answers():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{type(self).__name__} did not start: {log.read_text()}")
            time.sleep(0.05)

    def answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self) -> None:
        """It and its children, with no time to save anything."""
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGSTOP)
            pid = self._process.pid
            children = Path(f"/proc/{pid}/task/{pid}/children")
            for child in children.read_text().split() if children.exists() else ():
                with suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)
            self._process.kill()
        self._process.wait()


class PostgreSql(Daemon):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if os.getuid() == 0:  # which PostgreSQL refuses to be
            shutil.chown(folder, user := "nobody")
            self.user = user
        command = [program("initdb"), "data", "--username=passerby", "--no-sync", "--encoding=UTF8"]
        subprocess.run(command, cwd=folder, user=self.user, check=True, capture_output=True)

    def command(self) -> list[str]:
        place = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), "-D", "data", *place]

    def answers(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self._url):
            return True
        return False

    def new_database(self) -> str:
        """A schema serves as one, and is far quicker to make."""
        with psycopg.connect(self._url) as connection:
            connection.execute(f"CREATE SCHEMA {(name := 'g' + secrets.token_hex(4))}")
        return f"{self._url}?options=-csearch_path%3D{name}"

    @property
    def _url(self) -> str:
        return f"postgresql://passerby:unchecked@127.0.0.1:{self.port}/postgres"


class Milvus(Daemon):
    def command(self) -> list[str]:
        place = ["--host", "127.0.0.1", "--port", str(self.port)]
        return [program("milvus-lite"), "server", "--data-dir", "data", *place]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def seal(self, collection: str) -> None:
        """Have its graph index built now. Until its buffer fills, Milvus would scan every row."""
        MilvusClient(self.url).flush(collection)
        deadline = time.monotonic() + START_SECONDS
        while not any((self.folder / "data").rglob(f"{collection}/**/*.idx")):
            if time.monotonic() > deadline:
                raise RuntimeError("Milvus built no index")
            time.sleep(0.1)
        time.sleep(0.5)


class Mosquitto(Daemon):
    def command(self) -> list[str]:
        return [program("mosquitto"), "-p", str(self.port)]  # with no listener set, loopback only


@contextmanager
def started[Kind: Daemon](kind: type[Kind]) -> Iterator[Kind]:
    with tempfile.TemporaryDirectory() as folder:
        daemon = kind(Path(folder))
        daemon.start()
        try:
            yield daemon
        finally:
            daemon.kill()


def program(name: str) -> str:
    places = [Path(sys.executable).parent, os.environ["PATH"], "/usr/sbin"]
    places += Path("/usr/lib/postgresql").glob("*/bin")
    if not (found := shutil.which(name, path=os.pathsep.join(map(str, places)))):
        raise FileNotFoundError(f"{name} is not installed; .ci/run installs it")
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
