import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from service.alerts import standing_queries as watch
from service.alerts import webhook_sender as courier
from service.search.reembedding import Progress
from tests.calls import add, assert_refused, column, post
from tests.hash_model import HashEmbedder, speck
from tests.pictures import crop
from tests.receivers import listening
from tests.services import eventually, in_process


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(courier, "FIRST_WAIT", 0.01)
    for module in (courier, watch):
        monkeypatch.setattr(module, "LOOK_EVERY", 0.05)


@pytest.fixture
def hook():
    hook = SimpleNamespace(calls=[], statuses=[])

    def answer(request, body):
        hook.calls.append((request.path, dict(request.headers), body))
        return hook.statuses.pop(0) if hook.statuses else 200, {"location": "/elsewhere"}, b""

    hook.matches = lambda: [json.loads(body)["data"]["match"] for *_, body in hook.calls]
    with listening(answer) as hook.url:
        yield hook


def connect(http, hook, name="desk"):
    return post(http, "/webhooks", name=name, url=f"{hook.url}/token").json()["secret"]


def stand(http, *pictures, expires="1h", **fields):
    reply = post(http, "/standing-queries", *pictures, expires=expires, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()


def events(http):
    return http.get("/standing-queries").json()["items"][0]["events"]


def settle(service):
    eventually(lambda: not service.gallery.watch._queries.arrivals(1))
    eventually(
        lambda: not any(e.waiting for e in service.gallery.watch.outbox.deliveries().values())
    )


@pytest.mark.every_engine
def test_one_signed_event_for_each_new_track_of_the_person(service, hook):
    http = service.http
    secret = connect(http, hook)
    add(http, crop("red", 1), camera_id="door", track_id="earlier")
    query = stand(http, crop("red"), name="Red coat", exclude_camera="office")
    add(http, crop("red", 2), crop("red", 3), camera_id="door", track_id="7")
    add(http, crop("blue"), crop("green"), camera_id="door", track_id="8")
    settle(service)
    add(http, crop("red", 4), camera_id="door", track_id="7")
    add(http, crop("red", 5), camera_id="yard", track_id="7")
    add(http, crop("red", 6), camera_id="office")
    settle(service)

    sent = [Webhook(secret).verify(body, headers)["data"] for _, headers, body in hook.calls]
    assert [(m["camera_id"], m["track_id"]) for m in hook.matches()] == [
        ("door", "7"),
        ("yard", "7"),
    ]
    assert sent[0]["standing_query"] == {"id": query["id"], "name": "Red coat"}
    assert events(http) == {"sent": 2, "waiting": 0, "failed": 0, "error": None}
    trail = http.get("/audit").json()["items"]
    assert column(trail, "action") == ["send_event"] * 2 + ["start_standing_query", "set_webhook"]
    assert not any(hidden in json.dumps(trail) for hidden in (secret, "token"))


def test_an_event_is_retried_under_one_id_and_never_redirected(service, hook):
    hook.statuses = [500, 307]
    connect(service.http, hook)
    stand(service.http, crop("red"))
    add(service.http, crop("red", 1))
    settle(service)
    assert len({(path, headers["webhook-id"], body) for path, headers, body in hook.calls}) == 1
    assert (len(hook.calls), events(service.http)["sent"]) == (3, 1)


def test_an_event_that_never_arrives_is_reported(service, hook, monkeypatch):
    monkeypatch.setattr(courier, "GIVE_UP", 0)
    hook.statuses = [410]
    connect(service.http, hook)
    stand(service.http, crop("red"))
    add(service.http, crop("red", 1))
    eventually(lambda: events(service.http)["failed"])
    assert events(service.http)["error"] == "the webhook answered 410"


def test_queries_and_waiting_events_outlast_a_restart_and_a_new_model(bundled, tmp_path, hook):
    hook.statuses = [503] * 1000
    with in_process(HashEmbedder(bundled, "old"), tmp_path) as service:
        connect(service.http, hook)
        assert_refused(
            post(service.http, "/standing-queries", speck(0), expires="1h"), 422, "min_score"
        )
        add(service.http, speck(0), id="before")
        stand(service.http, speck(0), min_score=0.9)
        stand(service.http, speck(1), min_score=0.9)
        stand(service.http, speck(2), min_score=0.9)
        add(service.http, speck(1), id="waiting")
        eventually(lambda: hook.calls)
    hook.statuses, hook.calls = [], []
    with in_process(HashEmbedder(bundled, "new"), tmp_path) as service:
        add(service.http, speck(2), id="after")
        settle(service)
    assert sorted(column(hook.matches(), "id")) == ["after", "waiting"]


def test_replicas_share_a_query_and_send_its_event_once(embedder, postgres, tmp_path, hook):
    url = postgres.new_database()
    with in_process(embedder, tmp_path, url) as a, in_process(embedder, tmp_path, url) as b:
        connect(a.http, hook)
        stand(a.http, crop("red"))
        for seed in range(1, 7):
            add((b, a)[seed % 2].http, crop("red", seed), track_id=str(seed // 4))
        settle(a)
    assert sorted(column(hook.matches(), "track_id")) == ["0", "1"]


def test_a_query_ends_at_its_time_or_with_its_crop_and_leaves_no_picture(service, hook, tmp_path):
    http = service.http
    connect(http, hook)
    add(http, crop("blue"), id="x")
    stand(http, gallery_id="x")
    first = stand(http, crop("red"), expires="1s")
    (kept,) = service.gallery.watch._queries.pictures(first["id"])
    assert http.delete(f"/standing-queries/{stand(http, crop('green'))['id']}").status_code == 204
    http.delete("/gallery/x")
    eventually(lambda: not http.get("/standing-queries").json()["items"])
    ends = http.get("/audit?action=end_standing_query").json()["items"]
    assert {e["details"]["cause"] for e in ends} == {
        "cancelled",
        "expired",
        "its crops were deleted",
    }
    eventually(lambda: not any(kept[100:300] in path.read_bytes() for path in tmp_path.iterdir()))
    add(http, crop("red", 1), crop("blue", 1), crop("green", 1))
    settle(service)
    assert hook.calls == []


def test_a_crop_that_came_in_time_counts_however_late_it_is_looked_at(service, hook):
    http, renewal = service.http, service.gallery.renewal
    connect(http, hook)
    expires = datetime.fromisoformat(stand(http, crop("red"), expires="3s")["expires"])
    renewal.progress = Progress(done=0, total=1)  # as after a change of model
    add(http, crop("red", 1), id="in time")
    eventually(lambda: datetime.now(UTC) > expires + timedelta(seconds=0.5))
    add(http, crop("red", 2), id="too late")
    renewal.progress = None
    eventually(lambda: not service.gallery.watch.all())
    settle(service)
    assert column(hook.matches(), "id") == ["in time"]


def test_what_is_unclear_is_refused(http, hook):
    def refused(cause, status=422, **fields):
        reply = post(http, "/standing-queries", crop(), **{"expires": "1h"} | fields)
        assert_refused(reply, status, cause)

    refused("an admin sets one")
    secret = connect(http, hook)
    assert connect(http, hook) == secret != connect(http, hook, "phone")
    refused("desk, phone")
    refused("min_score: ", min_score=80)
    refused("url: no such field", url=hook.url)
    refused("no crop has the id", 404, webhook="desk", gallery_id="nobody")
    for expires in ("", "5", "91d", "2001-01-01T00:00Z", "2999-01-01T00:00"):
        refused("expires: ", webhook="desk", expires=expires)
    assert_refused(post(http, "/webhooks", name="x", url="file:///etc"), 422, "url: ")
    stand(http, crop(), webhook="desk")
    assert_refused(http.delete("/webhooks/desk"), 409, "uses it")
    assert http.delete("/webhooks/phone").status_code == 204
    assert http.get("/webhooks").json()["items"] == [{"name": "desk", "origin": hook.url}]
