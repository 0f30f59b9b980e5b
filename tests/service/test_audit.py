import hashlib
from unittest.mock import ANY

import pytest

from service.store import audit
from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop
from tests.service.test_access import new_key
from tests.services import eventually, in_process, run_sql


def entries(http, **filters):
    return http.get("/audit", params=filters).json()["items"][::-1]


def test_the_trail_says_who_did_what_and_keeps_no_query_picture(embedder, tmp_path):
    with in_process(embedder, tmp_path) as service:
        http = service.http
        add(http, crop("red"), crop("blue"), items=[{"id": "red"}, {"id": "blue"}])
        http.headers |= new_key(http, "ann", "admin") | {"X-Request-ID": "case-7"}
        find(http, crop("red", 5), top_k=1)
        http.get("/gallery/red/image")
        post(http, "/export", gallery_id="blue")
    with in_process(embedder, tmp_path) as service:
        service.http.delete("/gallery/red")
        search, view, export = entries(service.http, who="ann")
        (deletion,) = entries(service.http, action="delete")
    assert (search["action"], search["request_id"]) == ("search", "case-7")
    digest = hashlib.sha256(crop("red", 5)).hexdigest()
    red = {"count": 1, "ids": ["red"], "cameras": [], "first": ANY, "last": ANY}
    assert search["details"] == {"top_k": 1, "image_sha256": [digest]} | red
    assert (view["action"], view["details"]["ids"]) == ("view", ["red"])
    assert (export["action"], export["details"]["ids"]) == ("export", ["blue", "red"])
    assert (deletion["who"], deletion["details"]) == ("owner", red)
    assert deletion["summary"] == search["summary"]
    assert deletion["summary"].startswith("1 crop, 20")
    assert search["time"] <= view["time"] <= deletion["time"]
    assert not any(crop("red", 5)[100:200] in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.every_engine
def test_the_trail_comes_in_pages_and_by_time(http):
    for limit in range(1, 6):
        http.get("/gallery", params={"limit": limit})
    seen, cursor = [], ""
    while cursor is not None:
        page = http.get("/audit", params={"action": "list", "limit": 2, "cursor": cursor}).json()
        seen, cursor = seen + page["items"], page["next_cursor"]
    assert [entry["details"]["limit"] for entry in seen] == [5, 4, 3, 2, 1]
    between = entries(http, since=seen[3]["time"], until=seen[1]["time"])
    assert between == seen[3:0:-1]


def test_nothing_is_read_or_deleted_unrecorded(service, monkeypatch):
    http, path = service.http, service.database.path
    add(http, crop(), id="x")
    monkeypatch.setattr(audit, "BACKLOG", 2)
    run_sql(path, "ALTER TABLE audit RENAME TO away")
    assert [http.get("/gallery/x").status_code for _ in range(2)] == [200, 200]
    assert_refused(http.get("/gallery/x"), 503, "audit trail")
    assert http.delete("/gallery/x").status_code == 503
    run_sql(path, "ALTER TABLE away RENAME TO audit")
    eventually(lambda: http.get("/gallery/x").status_code == 200)
    assert column(entries(http), "action") == ["view"] * 3


def test_a_client_enters_an_export_that_it_writes_itself(http):
    add(http, crop("red"), crop("blue"), camera_id="gate", items=[{"id": "x"}, {"id": "y"}])
    assert_refused(post(http, "/export/note", gallery_id=["x", "gone"]), 404, "gone")
    assert post(http, "/export/note", gallery_id=["y", "x"]).status_code == 204
    (entry,) = entries(http, action="export")
    assert entry["details"]["ids"] == ["y", "x"]
    assert entry["summary"].startswith("2 crops from gate")


def test_a_label_that_is_replaced_stays_in_the_trail(http):
    add(http, crop("red"), crop("blue"), items=[{"id": "x", "label": "Ann"}, {"id": "y"}])
    post(http, "/label", gallery_id=["x", "y"], label="Bob")
    (entry,) = http.get("/audit?action=label").json()["items"]
    assert entry["details"] == {
        "label": "Bob",
        "count": 2,
        "cameras": [],
        "first": ANY,
        "last": ANY,
        "ids": ["x", "y"],
        "replaced": {"x": "Ann"},
    }
