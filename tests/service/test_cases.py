import base64
import hashlib
import re
from datetime import timedelta

import pytest

from tests.calls import assert_refused, column, find, post
from tests.hash_model import speck
from tests.network_of_cameras import NetworkEmbedder, walk
from tests.pictures import drawn, encoded
from tests.services import eventually, in_any_file, in_process


@pytest.fixture
def embedder(bundled):
    return NetworkEmbedder(bundled)


def open_case(http, *pictures, name="Lost child", **fields):
    reply = post(http, "/cases", *pictures, name=name, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def mark(http, case, mark, *ids):
    return post(http, f"/cases/{case}/marks", gallery_id=list(ids), mark=mark)


def route(http, case):
    return post(http, "/route", case=case, verdict="sure").json()["sightings"]


@pytest.mark.every_engine
def test_right_sightings_stay_and_wrong_ones_leave(http):
    walk(http)
    case = open_case(http, speck(0), camera_id="gate")
    assert set(column(route(http, case), "id")) == {"0", "1", "2", "3"}
    mark(http, case, "wrong", 2, 3)
    mark(http, case, "right", 0, 1, 3)
    mark(http, case, "wrong", 3)
    assert [(s["id"], s["confirmed"]) for s in route(http, case)] == [("0", True), ("1", True)]
    mark(http, case, "right", 50)  # in other clothes, which the model doesn't recognise
    assert "50" in column(route(http, case), "id")
    assert sorted(column(find(http, case=case, top_k=3), "id")) == ["0", "1", "50"]
    assert mark(http, case, "none", 50).json()["right"] == 2

    (listed,) = http.get("/cases").json()["items"]
    assert (listed["right"], listed["wrong"], listed["who"]) == (2, 2, "owner")
    assert post(http, f"/cases/{case}", closed=True).json()["closed"]
    assert_refused(mark(http, case, "right", 3), 409, "closed")
    actions = column(http.get("/audit").json()["items"], "action")
    assert (actions.count("mark"), actions.count("open_case"), actions[0]) == (5, 1, "change_case")


def test_a_case_may_begin_with_no_picture(http):
    walk(http)
    case = open_case(http)
    assert_refused(post(http, "/query", case=case), 422, "no picture")
    mark(http, case, "right", find(http, case=case, upper="red", top_k=1)[0]["id"])
    assert len(route(http, case)) == 2
    assert http.get(f"/cases/{case}/image").is_success
    assert_refused(post(http, "/query", case="other"), 404, "no case")


def test_the_report_stands_alone_and_keeps_text_as_text(http):
    walk(http)
    case = open_case(
        http, speck(10), name="<script>x</script>", notes="a <b>", gallery_id=[11, 10, 40]
    )
    http.delete("/gallery/40")
    report = http.get(f"/cases/{case}/report?timezone=asia/tokyo")
    page, records = report.text, [http.get(f"/gallery/{n}").json() for n in (10, 11)]
    assert "<script" not in page
    assert "a &lt;b&gt;" in page
    assert page.index(", gate</h3>") < page.index(", hall</h3>")
    hour = (int(records[0]["timestamp"][11:13]) + 9) % 24
    assert f"{hour:02}:{records[0]['timestamp'][14:19]} JST" in page
    for words in (
        "lead, not proof",
        "morning.mp4",
        "by owner",
        "@network",
        "since been deleted: 1",
    ):
        assert words in page
    sources = re.findall(r'src="([^"]*)"', page)
    pictures = [
        base64.b64decode(source.removeprefix("data:image/png;base64,")) for source in sources
    ]
    assert pictures[1:] == [http.get(record["image_url"]).content for record in records]
    assert all(hashlib.sha256(picture).hexdigest() in page for picture in pictures)
    (entry,) = http.get("/audit?action=report").json()["items"]
    assert entry["details"]["sha256"] == hashlib.sha256(report.content).hexdigest()
    assert_refused(http.get(f"/cases/{case}/report?timezone=../etc"), 422, "timezone")


def test_an_open_case_holds_its_crops_back_from_retention_but_not_from_an_admin(embedder, tmp_path):
    with in_process(embedder, tmp_path) as service:
        http = service.http
        walk(http)
        case, lapsed = open_case(http, speck(999), gallery_id=[0, 1]), open_case(http, gallery_id=8)
        own = http.get(f"/cases/{case}/image").content
        mark(http, case, "wrong", 2)
        post(http, f"/cases/{lapsed}", hold="0")
        assert_refused(post(http, f"/cases/{case}", hold="366d"), 422, "365 days")
    with in_process(embedder, tmp_path, retention=timedelta(1)) as service:
        http = service.http
        eventually(lambda: column(http.get("/gallery").json()["items"], "id") == ["0", "1"])
        assert http.get(f"/cases/{lapsed}").json()["sightings"][0]["deleted_by"] == "server"
        http.delete("/gallery/1")
        said = [s for s in http.get(f"/cases/{case}").json()["sightings"] if s["mark"] == "right"]
        assert column(said, "deleted_by") == [None, "owner"]
        post(http, f"/cases/{case}", closed=True)
        eventually(lambda: not http.get("/gallery").json()["items"])
        assert http.delete(f"/cases/{case}").status_code == 204
        eventually(lambda: not in_any_file(tmp_path, own))


def test_a_whole_frame_opens_no_case_without_the_persons_box(http):
    frame = encoded(drawn().resize((160, 120)))
    assert_refused(post(http, "/cases", speck(1), frame, name="Theft"), 422, "image 2: it is wider")
    assert http.get("/cases").json()["items"] == []
    open_case(http, frame, box="[0, 0, 160, 120]")
