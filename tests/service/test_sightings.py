"""Folding, labelling, explaining and exporting what a query finds."""

import csv
import io
from itertools import pairwise

import pytest

from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop


@pytest.fixture
def tracks(http):
    """Track 1 is red at the door and blue in the yard. Two green crops have no track."""
    for name, camera, track in (("red", "door", 1), ("blue", "yard", 1), ("green", "door", None)):
        seeds = range(3 if track else 2)
        items = [{"id": f"{name}{n}", "timestamp": f"2026-03-14T09:0{n}Z"} for n in seeds]
        pictures = (crop(name, n) for n in seeds)
        add(http, *pictures, items=items, camera_id=camera, track_id=track or "")
    return http


@pytest.mark.parametrize("rerank", [False, True])
def test_a_track_folds_into_its_best_crop(tracks, rerank):
    plain = find(tracks, crop("red", 1), rerank=rerank)
    folded = find(tracks, crop("red", 1), rerank=rerank, group_by="track")
    assert sorted(match["span"]["crops"] for match in folded) == [1, 1, 3, 3]
    assert column(folded, "rank") == [1, 2, 3, 4]
    span = {"crops": 3, "first": "2026-03-14T09:00:00Z", "last": "2026-03-14T09:02:00Z"}
    assert folded[0] == plain[0] | {"span": span}
    by_camera = find(tracks, crop("red", 1), rerank=rerank, group_by="Camera", top_k=2)
    assert column(by_camera, "camera_id") == ["door", "yard"]


@pytest.mark.every_engine
def test_a_span_keeps_to_the_filters(tracks):
    best = find(tracks, crop("red", 0), group_by="track", since="2026-03-14T09:01Z")[0]
    assert (best["span"]["crops"], best["span"]["first"]) == (2, "2026-03-14T09:01:00Z")


@pytest.mark.every_engine
def test_a_label_goes_to_crops_or_their_tracks_or_to_none(tracks):
    def named(label):
        return column(tracks.get("/gallery", params={"label": label}).json()["items"], "id")

    assert_refused(
        post(tracks, "/label", gallery_id=["red0", "nobody"], label="Ann"), 404, "nobody"
    )
    assert named("Ann") == []
    reply = post(tracks, "/label", gallery_id=["red0", "green0"], label="Ann", whole_tracks=True)
    assert reply.json() == {"labelled": 4}
    assert_refused(post(tracks, "/label", gallery_id="red1", label=""), 422, "clear=true")
    post(tracks, "/label", gallery_id="red1", clear=True)
    assert named("Ann") == ["red0", "red2", "green0"]


def test_an_explanation_pairs_stripes_along_one_path(tracks):
    why = post(tracks, "/explain", crop("red", 0), gallery_id="red0").json()
    path = [(pair["first"], pair["second"]) for pair in why["pairs"]]
    assert {(c - a, d - b) for (a, b), (c, d) in pairwise(path)} == {(0, 1), (1, 0)}
    assert {(n, n) for n in range(why["stripes"])} < set(path)
    assert why["score"] == pytest.approx(1, abs=2e-3)
    assert why["regions"][0] == why["regions"][1]
    assert sum(region["weight"] for region in why["regions"][0]) == pytest.approx(1)
    assert post(tracks, "/explain", gallery_id=["red0", "blue0"]).json()["score"] < 0.8
    assert_refused(post(tracks, "/explain", gallery_id="red0"), 422, "two pictures")


@pytest.mark.parametrize("separator", [",", ";"])
def test_an_export_starts_no_formula_in_a_spreadsheet(http, separator):
    labels = ["=1+1", "+1", "-1", "@SUM(A1)", "a;=1+1;", 'a";"=1', "Zoë, the first"]
    items = [{"id": n, "label": label, "metadata": {"x": ";=1"}} for n, label in enumerate(labels)]
    add(http, *(crop(seed=n) for n in range(len(labels))), items=items, camera_id="=cam")
    data = post(http, "/export", crop()).content
    assert data.startswith(b"\xef\xbb\xbf")
    lines = io.StringIO(data.decode("utf-8-sig")).readlines()
    cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip('" ').startswith(tuple("=+-@"))]
    rows = list(csv.DictReader(lines))
    assert column(rows, "id") == column(find(http, crop()), "id")
    assert {"Zoë, the first", "'=1+1"} < set(column(rows, "label"))
