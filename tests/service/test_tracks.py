"""What a track is, what counts as a repeat, and correcting times."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.domain import limits
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, speck

START = datetime(2026, 3, 14, tzinfo=UTC)


@pytest.fixture
def embedder(bundled):
    return HashEmbedder(bundled)


def at(minutes):
    return (START + timedelta(minutes=minutes)).isoformat()


def sight(http, seed, minutes, camera="door", track="7", **fields):
    fields = {"id": seed, "camera_id": camera, "track_id": track} | fields
    return add(http, speck(seed), timestamp=at(minutes), **fields)[0]


def tracks(http, **filters):
    found = {}
    for record in http.get("/gallery", params=filters).json()["items"]:
        found.setdefault(record["track"], set()).add(int(record["id"]))
    return sorted(found.values(), key=min)


@pytest.mark.every_engine
def test_tracks_end_at_gaps_of_over_five_minutes_in_whatever_order_crops_come(http):
    seeds = count()

    @settings(max_examples=12)
    @given(st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=4), min_size=1, max_size=4))
    def check(batches):
        camera, minutes = f"camera {next(seeds)}", {}
        for batch in batches:
            new = {next(seeds): minute for minute in batch}
            items = [{"id": seed, "timestamp": at(minute)} for seed, minute in new.items()]
            add(http, *map(speck, new), items=items, camera_id=camera, track_id="7")
            minutes |= new
        expected, last = [], -9
        for seed, minute in sorted(minutes.items(), key=lambda pair: pair[1]):
            expected += [set()] * (minute - last > 5)
            expected[-1].add(seed)
            last = minute
        assert tracks(http, camera=camera) == sorted(expected, key=min)
        grouped = find(http, speck(0), camera=camera, group_by="track")
        assert sorted(match["span"]["crops"] for match in grouped) == sorted(map(len, expected))

    check()


def test_a_reused_track_id_is_someone_else(http):
    for seed, place in enumerate([(0,), (4,), (24 * 60,), (0, "yard")]):
        sight(http, seed, *place)
    assert (
        post(http, "/label", gallery_id=0, label="Ann", whole_tracks=True).json()["labelled"] == 2
    )
    sight(http, 4, 6)  # it joins Ann's track later
    assert column(http.get("/gallery").json()["items"], "label") == [
        "Ann",
        "Ann",
        None,
        None,
        "Ann",
    ]
    for unclear in ("track_id=7", "track_id=7&camera=door"):
        assert_refused(http.delete(f"/gallery?{unclear}"), 422, "several tracks")
    assert http.delete("/gallery?track_id=7&camera=yard").json()["deleted"] == 1
    assert http.delete(f"/gallery?track={http.get('/gallery/2').json()['track']}").is_success
    assert tracks(http) == [{0, 1, 4}]


def test_a_label_that_is_taken_off_a_crop_no_longer_passes_to_its_track(http):
    sight(http, 0, 0)
    post(http, "/label", gallery_id=0, label="Ann", whole_tracks=True)
    post(http, "/label", gallery_id=0, clear=True)
    sight(http, 1, 1)
    assert http.get("/gallery/1").json()["label"] is None


@pytest.mark.every_engine
def test_a_picture_on_another_camera_or_at_another_time_is_a_new_sighting(http):
    def status(**fields):
        return add(http, speck(0), **fields)[0]["status"]

    sightings = [{"camera_id": c, "timestamp": at(m)} for c, m in (("a", 0), ("b", 0), ("a", 9))]
    assert [status(**each) for each in sightings * 2] == ["created"] * 3 + ["duplicate"] * 3
    assert [status(camera_id=name) for name in "acc"] == ["duplicate", "created", "duplicate"]
    assert (
        status() == status(camera_id="a", timestamp=at(99), timestamp_inferred=True) == "duplicate"
    )
    both = add(http, speck(1), speck(1), speck(1), items=[sightings[0], *sightings[:2]])
    assert column(both, "status") == ["created", "duplicate", "created"]
    sight(http, 2, 0)
    assert_refused(post(http, "/gallery", speck(2), id=2, camera_id="b"), 409, "another camera")


def test_a_resend_says_what_differs_and_can_apply_it(http):
    sight(http, 0, 0, label="Ann")
    sight(http, 1, 1, track="8")
    resend = {"track": "8", "label": "Bob", "metadata": '{"a": 1}'}
    said = sight(http, 0, 0, **resend)
    assert (said["status"], said["differs"]) == ("duplicate", ["label", "track_id", "metadata"])
    assert (http.get("/gallery/0").json()["label"], tracks(http)) == ("Ann", [{0}, {1}])
    assert sight(http, 0, 0, **resend, update=True)["status"] == "updated"
    record = http.get("/gallery/0").json()
    assert (record["label"], record["metadata"], tracks(http)) == ("Bob", {"a": 1}, [{0, 1}])
    assert len(find(http, speck(0), group_by="track")) == 1
    assert sight(http, 0, 0, track=None, update=True) == {
        "id": "0",
        "status": "duplicate",
        "error": None,
    }
    (entry,) = http.get("/audit?action=update").json()["items"]
    assert entry["details"]["replaced"] == {"0": "Ann"}


@pytest.mark.every_engine
def test_a_cameras_times_are_shifted_over_a_range(http):
    for seed, place in enumerate([(0,), (62,), (63,), (62, "yard")]):
        sight(http, seed, *place)
    asked = {"camera": "door", "since": at(60), "by": "-1h"}
    assert post(http, "/shift-times", **asked, dry_run=True).json() == {"shifted": 0, "matched": 2}
    assert post(http, "/shift-times", **asked).json() == {"shifted": 2, "matched": 2}
    assert tracks(http) == [{0, 1, 2}, {3}]
    assert sorted(column(find(http, speck(0), until=at(3)), "id")) == ["0", "1", "2"]
    assert column(find(http, speck(0), since=at(60)), "id") == ["3"]
    assert sight(http, 1, 62)["status"] == sight(http, 1, 2)["status"] == "duplicate"
    assert_refused(post(http, "/shift-times", camera="door", by="9999d"), 422, "a day ahead")
    (entry,) = http.get("/audit?action=shift_times").json()["items"]
    assert entry["summary"] == "2 crops from door, 2026-03-14 01:02 to 2026-03-14 01:03 UTC"


def test_times_that_cannot_be_right_are_refused(http):
    soon = datetime.now(UTC) + limits.AHEAD - timedelta(minutes=1)
    assert add(http, speck(0), timestamp=soon.isoformat())[0]["status"] == "created"
    assert_refused(post(http, "/gallery", speck(1), timestamp="2099-01-01T00:00Z"), 422, "ahead")
    assert_refused(post(http, "/gallery", speck(1), timestamp="2026031409"), 422, "a date and")
    assert_refused(http.delete("/gallery?until=2026031409"), 422, "a date and an hour")


def test_a_crop_keeps_its_box(http):
    add(
        http,
        speck(0, 32),
        speck(1),
        items=[{"box": [-0.4, 2, 20.5, 40]}, {"frame_box": [1, 2, 9, 10]}],
    )
    assert column(http.get("/gallery").json()["items"], "box") == [[0, 2, 21, 32], [1, 2, 9, 10]]


@pytest.mark.every_engine
def test_a_listing_by_time_comes_in_pages_and_a_deletion_takes_only_what_it_counted(http):
    for seed, minutes in enumerate([5, 1, 9, 1]):
        sight(http, seed, minutes)
    asked = {"order": "time", "newest_first": True, "limit": 3, "count": True}
    first = http.get("/gallery", params=asked).json()
    sight(http, 4, 0)
    rest = http.get("/gallery", params=asked | {"cursor": first["next_cursor"]}).json()
    assert column(first["items"] + rest["items"], "id") == ["2", "0", "3", "1", "4"]
    assert http.delete(f"/gallery?camera=door&as_of={first['as_of']}").json()["deleted"] == 4
    assert (first["total"], tracks(http)) == (4, [{4}])


@pytest.mark.parametrize("field", ["metadata", "items", "label"])
def test_a_huge_field_is_refused_before_it_is_parsed(http, field):
    reply = post(http, "/gallery", speck(0), **{field: "[" * limits.MIB})
    assert_refused(reply, 413, f"{field}: ")
