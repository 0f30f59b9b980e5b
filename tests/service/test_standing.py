import json
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from service.alerts import webhook_sender
from service.domain.errors import UnavailableError
from tests.calls import add, assert_refused, column, post
from tests.hash_model import HashEmbedder, speck
from tests.pictures import crop
from tests.receivers import listening
from tests.services import eventually, in_any_file, in_process


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(webhook_sender, "FIRST_WAIT", 0.01)


@pytest.fixture
def hook():
    hook = SimpleNamespace(calls=[], statuses=[], headers={"location": "/elsewhere"})

    def answer(request, body):
        hook.calls.append((request.path, dict(request.headers), body))
        return hook.statuses.pop(0) if hook.statuses else 200, hook.headers, b""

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
    eventually(lambda: not service.backend.standing._store.arrivals(1))
    eventually(lambda: not any(e.waiting for e in service.backend.outbox.deliveries().values()))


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
    monkeypatch.setattr(webhook_sender, "GIVE_UP", 0)
    hook.statuses = [404]
    connect(service.http, hook)
    stand(service.http, crop("red"))
    add(service.http, crop("red", 1))
    eventually(lambda: events(service.http)["failed"])
    assert events(service.http)["error"] == "the webhook answered 404"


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
    kept = http.get(first["image_url"]).content
    assert http.delete(f"/standing-queries/{stand(http, crop('green'))['id']}").status_code == 204
    http.delete("/gallery/x")
    eventually(lambda: not http.get("/standing-queries").json()["items"])
    ends = http.get("/audit?action=end_standing_query").json()["items"]
    assert {e["details"]["cause"] for e in ends} == {
        "cancelled",
        "expired",
        "its crops were deleted",
    }
    eventually(lambda: not in_any_file(tmp_path, kept[100:300]))
    add(http, crop("red", 1), crop("blue", 1), crop("green", 1))
    settle(service)
    assert hook.calls == []


def test_a_crop_that_came_in_time_counts_however_late_it_is_looked_at(service, hook):
    def unsearchable():
        raise UnavailableError

    http, models = service.http, service.backend.models
    connect(http, hook)
    expires = datetime.fromisoformat(stand(http, crop("red"), expires="3s")["expires"])
    models.searchable = unsearchable  # as while a new model embeds the gallery
    add(http, crop("red", 1), id="in time")
    eventually(lambda: datetime.now(UTC) > expires + timedelta(seconds=0.5))
    add(http, crop("red", 2), id="too late")
    del models.searchable
    eventually(lambda: not service.backend.standing.all())
    settle(service)
    assert column(hook.matches(), "id") == ["in time"]


def alerts(service):
    settle(service)
    return [a["match"]["id"] for a in reversed(service.http.get("/alerts").json()["items"])]


def ago(**length):
    return (datetime.now(UTC) - timedelta(**length)).isoformat()


def test_alerts_need_no_webhook_and_leave_the_inbox_when_acknowledged(service):
    http = service.http
    query = stand(http, crop("red"), name="Red coat")
    add(http, crop("red", 1), crop("blue"), items=[{"id": "x"}, {"id": "y"}])
    assert alerts(service) == ["x"]
    (alert,) = http.get("/alerts").json()["items"]
    assert (alert["query_image_url"], alert["match"]["verdict"]) == (query["image_url"], "sure")
    assert post(http, "/alerts/acknowledge", id=alert["id"]).json() == {"acknowledged": 1}
    assert http.get("/alerts").json() == {"items": [], "waiting": 0}
    assert http.get("/alerts?all=true").json()["items"][0]["acknowledged_by"] == "owner"
    expected = http.get("/standing-queries").json()["false_alerts"]
    assert 0 < expected["sure"] < expected["possible"]


def test_a_track_id_that_comes_again_later_alerts_again_unless_cooling_down(service):
    stand(service.http, crop("red"), camera="a")
    stand(service.http, crop("red"), camera="b", cooldown="20m")
    for seed, minutes in enumerate([45, 44, 30, 5], start=1):
        for camera in "ab":
            fields = {"id": f"{camera}{minutes}", "camera_id": camera, "track_id": "7"}
            add(service.http, crop("red", seed), timestamp=ago(minutes=minutes), **fields)
            settle(service)
    assert sorted(alerts(service)) == ["a30", "a45", "a5", "b45", "b5"]


def test_old_footage_is_counted_but_alerts_only_if_asked(service):
    stand(service.http, crop("red"), name="live")
    stand(service.http, crop("red"), name="all", old_footage=True)
    add(service.http, crop("red", 1), id="old", timestamp=ago(days=1))
    assert alerts(service) == ["old"]
    listed = service.http.get("/standing-queries").json()["items"]
    assert {q["name"]: q["old_matches"] for q in listed} == {"live": 1, "all": 0}


def test_a_reused_id_does_not_change_who_is_wanted(service):
    http = service.http
    add(http, crop("red"), crop("red", 1), items=[{"id": "x"}, {"id": "y"}])
    both, one = (stand(http, gallery_id=ids, name="Ann") for ids in (["x", "y"], ["x"]))
    reply = http.delete("/gallery?id=x").json()
    assert column(reply["standing_queries"], "id") == [both["id"]]
    assert column(reply["ended_standing_queries"], "id") == [one["id"]]
    add(http, crop("blue"), crop("blue", 1), crop("red", 2), items=[{"id": n} for n in "xbr"])
    assert alerts(service) == ["r"]


def test_retention_does_not_end_a_standing_query(embedder, tmp_path):
    with in_process(embedder, tmp_path) as service:
        add(service.http, crop("red"), id="x", timestamp=ago(days=2))
        stand(service.http, gallery_id="x")
    with in_process(embedder, tmp_path, retention=timedelta(1)) as service:
        eventually(lambda: service.http.get("/gallery/x").status_code == 404)
        add(service.http, crop("red", 1), id="back")
        assert alerts(service) == ["back"]


def test_a_webhook_that_hangs_holds_up_no_other(service, hook):
    release = threading.Event()
    with listening(lambda *_: (release.wait(60), (200, {}, b""))[1]) as hanging:
        connect(service.http, hook)
        post(service.http, "/webhooks", name="slow", url=hanging)
        stand(service.http, crop("red"), webhook="slow")
        stand(service.http, crop("blue"), webhook="desk")
        add(service.http, *(crop("red", seed) for seed in range(1, 21)))
        eventually(lambda: events(service.http)["waiting"] > webhook_sender.AT_ONCE)
        add(service.http, crop("blue", 1))
        eventually(lambda: hook.calls)
        assert (events(service.http)["sent"], events(service.http)["error"]) == (0, None)
        release.set()
        settle(service)


def test_a_webhook_that_is_gone_gets_nothing_more_until_it_is_set_again(service, hook):
    http, hook.statuses = service.http, [410]
    connect(http, hook)
    stand(http, crop("red"))
    for seed in (1, 2):
        add(http, crop("red", seed))
        settle(service)
    assert (len(hook.calls), events(http)["failed"]) == (1, 2)
    assert http.get("/webhooks").json()["items"][0]["disabled"]
    connect(http, hook)
    add(http, crop("red", 3))
    settle(service)
    assert events(http)["sent"] == 1


@pytest.mark.parametrize("later", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_retry_after_holds_back_all_of_a_webhooks_events(service, hook, later):
    hook.statuses, hook.headers = [429], {"retry-after": later}
    connect(service.http, hook)
    stand(service.http, crop("red"))
    add(service.http, crop("red", 1))
    eventually(lambda: events(service.http)["error"])
    add(service.http, crop("red", 2))
    eventually(lambda: events(service.http)["waiting"] == 2)
    assert (service.backend.outbox.claim(8, {}), len(hook.calls)) == ([], 1)


def test_a_test_event_is_signed_and_its_failure_is_told(http, hook):
    secret, hook.statuses = connect(http, hook), [500]
    assert "500" in http.post("/webhooks/desk/test").json()["error"]
    assert http.post("/webhooks/desk/test").json() == {"delivered": True, "error": None}
    assert Webhook(secret).verify(hook.calls[1][2], hook.calls[1][1])["type"] == "webhook.test"


def test_what_is_unclear_is_refused(http, hook):
    def refused(cause, status=422, **fields):
        reply = post(http, "/standing-queries", crop(), **{"expires": "1h"} | fields)
        assert_refused(reply, status, cause)

    refused("an admin sets one", webhook="desk")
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
