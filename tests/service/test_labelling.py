import pytest

from tests.calls import assert_refused, column, post
from tests.network_of_cameras import NetworkEmbedder, walk


@pytest.fixture
def embedder(bundled):
    return NetworkEmbedder(bundled)


def pairs(http):
    return [{p["first"]["id"], p["second"]["id"]} for p in http.get("/pairs").json()["items"]]


def labels(http):
    return {r["id"]: r["label"] for r in http.get("/gallery?labelled=true").json()["items"]}


def test_answered_pairs_become_labels_and_are_not_asked_again(http):
    walk(http)
    asked = http.get("/pairs").json()["items"]
    assert len(asked) == 20
    assert all(pair["first"]["camera_id"] != pair["second"]["camera_id"] for pair in asked)
    assert column(asked, "verdict") == sorted(column(asked, "verdict"))  # possible, then sure
    same, other, *rest = pairs(http)
    assert sum(len({int(n) // 2 for n in pair}) == 1 for pair in rest) >= 16
    label = post(http, "/pairs", gallery_id=list(same), same=True).json()["label"]
    assert post(http, "/pairs", gallery_id=list(other), same=False).json() == {"label": None}
    assert (labels(http), http.get("/pairs").json()["people"]) == (dict.fromkeys(same, label), 1)
    assert not any(pair in (same, other) for pair in pairs(http))
    post(http, "/label", gallery_id=list(other), label="Bob")
    assert_refused(post(http, "/pairs", gallery_id=[min(same), min(other)], same=True), 409, "Bob")


@pytest.mark.every_engine
def test_labels_come_from_a_csv_whole_or_not_at_all(http):
    def imported(text):
        return http.post("/labels", files={"table": ("labels.csv", text.encode("utf-8-sig"))})

    walk(http)
    assert_refused(imported("id,label\n0,Ann\nnobody,Bob\n"), 404, "nobody")
    assert_refused(imported("id,label\n0,Ann\n0,Bob\n"), 422, "line 3")
    assert_refused(imported("file,label\nx.png,Ann\n"), 422, "0 crops came from")
    assert labels(http) == {}
    reply = imported("Week 11\r\nID;File;Name\r\n0;;Ann\r\n\r\n;2-1.png;Zoë\r\n7;;\r\n")
    assert (reply.json(), labels(http)) == ({"labelled": 2}, {"0": "Ann", "5": "Zoë"})


def test_a_client_may_ask_that_no_label_is_replaced(http):
    walk(http)
    post(http, "/label", gallery_id=0, label="Ann")
    lost = "1 crop would lose the label 'Ann'"
    assert_refused(post(http, "/label", gallery_id=[0, 1], label="Bob", replace=False), 409, lost)
    assert_refused(post(http, "/labels", table="id,label\n0,Bob", replace=False), 409, lost)
    assert labels(http) == {"0": "Ann"}
    assert post(http, "/label", gallery_id=[0, 1], label="ann", replace=False).is_success
