"""What an admin does to a real server, and what befalls it."""

import json
import os
import resource
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import httpx
import pytest

from service.domain import limits
from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop, files
from tests.processes import passerby, server
from tests.services import eventually


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("operations")
    # This starts before `own_home`, so it blanks the developer's settings itself.
    unset = {name: "" for name in os.environ if name.startswith("PASSERBY_")}
    with server(home / "data", HOME=str(home), **unset) as running:
        running.home = str(home)
        yield running


def connect(running):
    url = httpx.URL(running.url)
    return closing(socket.create_connection((url.host, url.port), timeout=60))


def test_keys_are_managed_with_the_server_running_or_stopped(running, tmp_path):
    key = passerby("keys", "create", "door 1", "--role", "ingest", HOME=running.home).stdout.strip()
    camera = {"headers": {"Authorization": f"Bearer {key}"}, "files": files(crop())}
    assert running.http.post("/gallery", **camera).status_code == 200
    passerby("keys", "revoke", "door 1", PASSERBY_URL=running.url, PASSERBY_API_KEY=running.key)
    assert running.http.post("/gallery", **camera).status_code == 401

    passerby("backup", tmp_path, HOME=running.home)
    (listed,) = json.loads(passerby("keys", "list", "--data-dir", tmp_path, "--json").stdout)
    assert (listed["name"], listed["role"], bool(listed["revoked"])) == ("door 1", "ingest", True)


def test_a_backup_taken_during_ingest_serves_all_that_was_acknowledged(running, tmp_path):
    ids, done = [], threading.Event()

    def ingest():
        for seed in count(100):
            ids.append(add(running.http, crop("green", seed))[0]["id"])
            if done.wait(0.02):
                return

    before = column(add(running.http, crop("blue", 1), crop("white", 1)), "id")
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(ingest)
        passerby("backup", tmp_path / "copy", HOME=running.home)
        done.set()
        work.result()
    assert "overwrites nothing" in passerby("backup", tmp_path, status=1, HOME=running.home).stderr
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.rglob("*")} == {0}

    with server(tmp_path / "copy") as restored:
        assert restored.key == running.key
        assert find(restored.http, crop("blue", 1))[0]["id"] == before[0]
        found = find(restored.http, crop(), top_k=1000)
        copied = [each for each in ids if each in column(found, "id")]
        assert copied
        assert copied == ids[: len(copied)]
        assert all(restored.http.get(match["image_url"]).status_code == 200 for match in found)


def test_a_disk_without_room_gives_503_until_it_has_some(running):
    (kept,) = add(running.http, crop("yellow", 1))
    most = resource.RLIM_INFINITY
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (1, most))
    refused, found = (
        post(running.http, "/gallery", crop("yellow", 2)),
        find(running.http, crop("yellow", 1)),
    )
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert_refused(refused, 503, "disk")
    assert found[0]["id"] == kept["id"]
    assert add(running.http, crop("yellow", 2))[0]["status"] == "created"


def test_endless_headers_are_cut_off(running):
    with connect(running) as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nX: " + b"x" * limits.HEAD_BYTES)
        assert client.recv(100).startswith(b"HTTP/1.1 400")


def test_sigterm_finishes_a_request_in_flight_and_the_log_is_json(tmp_path):
    with server(tmp_path) as running, connect(running) as client:
        request = running.http.build_request("POST", "/gallery?id=secret", files=files(crop()))
        request.headers.update({"X-Request-ID": "last", "Expect": "100-continue"})
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        client.sendall(f"POST /gallery?id=secret HTTP/1.1\r\n{head}\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 100")
        running.process.terminate()
        eventually(lambda: refuses_connections(running))
        client.sendall(request.read())
        assert b'"created"' in client.makefile("rb").read()
        assert running.process.wait(60) == 0
        log = running.log + running.process.stderr.read()
    (line,) = (e for e in map(json.loads, log.splitlines()) if e["request_id"] == "last")
    assert (line["route"], line["status"], line["who"]) == ("POST /gallery", 200, "owner")
    assert "secret" not in log


def refuses_connections(running):
    try:
        with connect(running):
            return False
    except ConnectionError:
        return True
