"""The commands run in the test's own process, against a server in a thread."""

import json
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from service.cli.main import main
from tests.hash_model import speck
from tests.network_of_cameras import NetworkEmbedder, walk
from tests.services import in_process


@contextmanager
def on_loopback(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def embedder(bundled):
    return NetworkEmbedder(bundled)


@pytest.fixture
def http(embedder, tmp_path_factory, monkeypatch):
    """A client of an empty gallery, which the commands find by their variables."""
    with (
        in_process(embedder, tmp_path_factory.mktemp("data")) as service,
        on_loopback(service.app) as url,
        httpx.Client(base_url=url, headers=service.http.headers, trust_env=False) as client,
    ):
        monkeypatch.setenv("PASSERBY_URL", url)
        monkeypatch.setenv("PASSERBY_API_KEY", "key")
        yield client


@pytest.fixture
def network(http):
    walk(http)


@pytest.fixture
def picture(tmp_path):
    """The file of person 5 at the gate, whose crops have the ids 10 and 11."""
    (path := tmp_path / "person.png").write_bytes(speck(10))
    return path


@pytest.fixture
def local_zone():
    with pytest.MonkeyPatch.context() as patch:

        def move_to(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield move_to
    time.tzset()


@pytest.fixture
def passerby(capsys, monkeypatch, tmp_path, local_zone):
    """Runs a command in Japan's time zone, which is nine hours ahead of UTC all year."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["passerby", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        printed = json.loads(out) if out and "--json" in arguments else None
        return SimpleNamespace(out=out, err=err, json=printed)

    local_zone("JST-9")
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)  # `ingest` sets its own
    yield run
    signal.signal(signal.SIGTERM, handler)
