import re
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from service.api.queues import Queue
from service.domain import limits
from tests.calls import add, assert_refused, find, post
from tests.pictures import crop

MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}
FILE_PART = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'


@pytest.mark.parametrize(("key", "status"), [(b"wrong", 401), (b"key", 413)])
def test_a_refused_body_is_never_read(service, key, status):
    headers = {
        b"authorization": b"Bearer " + key,
        b"content-type": b"multipart/form-data; boundary=x",
        b"content-length": b"%d" % (limits.BODY_BYTES + 1),
    }
    scope = {"type": "http", "method": "POST", "path": "/gallery", "query_string": b""}
    sent = []

    async def receive():
        pytest.fail("the body was read")

    async def send(message):
        sent.append(message)

    anyio.run(service.app, scope | {"headers": [*headers.items()]}, receive, send)
    assert sent[0]["status"] == status


def test_a_chunked_body_is_capped_too(http, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", limits.MIB)
    reply = http.post(
        "/gallery", content=iter([FILE_PART, bytes(2 * limits.MIB)]), headers=MULTIPART
    )
    assert_refused(reply, 413, "over the limit of 1 MiB")


def test_large_uploads_leave_room_for_small_ones(http, monkeypatch):
    monkeypatch.setattr(limits, "BYTES_IN_FLIGHT", limits.RESERVED_BYTES + limits.MIB)
    assert_refused(post(http, "/gallery", bytes(3 * limits.MIB)), 503, "uploads")
    assert_refused(post(http, "/query", bytes(3 * limits.MIB // 2)), 422, "not a whole JPEG")


def test_uploads_past_the_shared_budget_get_a_503_and_free_it(http, monkeypatch):
    monkeypatch.setattr(limits, "BYTES_IN_FLIGHT", 50_000)
    assert_refused(post(http, "/gallery", bytes(60_000)), 503, "uploads")
    assert add(http, crop())[0]["status"] == "created"


@pytest.mark.parametrize(
    ("path", "count"), [("/gallery", 513), ("/gallery", 1500), ("/embed", 513), ("/query", 33)]
)
def test_too_many_images_are_refused(http, path, count):
    assert_refused(post(http, path, *[b"x"] * count), 413, "image: too many")


def test_a_full_queue_gives_503_while_queries_go_on(http, backend, monkeypatch):
    entered, release, real = threading.Event(), threading.Event(), backend.ingest.add
    monkeypatch.setattr(
        backend.ingest, "add", lambda *new: (entered.set(), release.wait(60), real(*new))[2]
    )
    monkeypatch.setattr(backend, "bulk", Queue("crops", 1))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(add, http, crop("red"))
        assert entered.wait(60)
        busy, found = post(http, "/gallery", crop("blue")), find(http, crop())
        release.set()
    assert_refused(busy, 503, "too many crops")
    assert (busy.headers["Retry-After"], found) == ("1", [])
    assert slow.result()[0]["status"] == add(http, crop("blue"))[0]["status"] == "created"


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"Content-Type": "application/json"}, b"{}", 415),
        ({"Content-Type": "multipart/form-data"}, b"x", 400),
        (MULTIPART, b"not multipart", 400),
        (MULTIPART, FILE_PART + b"cut off", 400),
        (MULTIPART, FILE_PART + crop() + b"\r\n" + FILE_PART + b"cut off", 400),
        ({}, b"", 422),
    ],
    ids=range(6),
)
def test_a_malformed_body_is_a_4xx(http, headers, body, status):
    assert_refused(http.post("/gallery", content=body, headers=headers), status, "")


def test_unknown_paths_and_methods_are_problems_too(http):
    assert_refused(http.get("/nowhere"), 404, "Not Found")
    assert_refused(http.put("/query"), 405, "Method Not Allowed")


def test_the_docs_need_no_key_and_nothing_from_outside(http):
    del http.headers["Authorization"]
    page = http.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) == 4
    assert all(":" not in asset and http.get(asset).status_code == 200 for asset in assets)
    form = http.get("/openapi.json").json()["paths"]["/query"]["post"]["requestBody"]["content"]
    assert {"image", "top_k", "since"} <= set(form["multipart/form-data"]["schema"]["properties"])
