"""Travel times, routes, playback addresses and search by clothing."""

import numpy as np
import pytest

from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, speck
from tests.network_of_cameras import AT_GATE, PEOPLE, WALK, NetworkEmbedder, moment, walk
from tests.services import in_process


@pytest.fixture
def embedder(bundled):
    return NetworkEmbedder(bundled)


def in_hall(http, person, **fields):
    return find(http, speck(2 * person), camera="hall", camera_id="gate", **fields)


@pytest.mark.every_engine
def test_travel_times_tell_twins_apart_and_change_no_verdict(http):
    walk(http)
    by_looks, by_time = in_hall(http, 0), in_hall(http, 0, timestamp=moment(AT_GATE[0]))
    assert (column(by_looks, "id")[:2], column(by_time, "id")[:2]) == (["3", "1"], ["1", "3"])
    companions = [match["verdict"] for match in by_time[2:]]
    assert column(by_time[:2], "verdict") == ["sure", "sure"]
    assert "sure" not in companions
    (link,) = http.get("/cameras/links").json()["items"]
    assert (link["source"], link["target"]) == ("gate", "hall")
    assert WALK <= link["shortest"] < link["usual"] < link["longest"] <= WALK + 6


def test_a_wrong_time_favours_no_stranger(http):
    walk(http)
    for person in range(2, 12):
        wrong = in_hall(http, person, timestamp=moment((AT_GATE[person] + 5000) % (100 * PEOPLE)))
        assert column(wrong, "score") == column(in_hall(http, person), "score")


def test_shuffled_times_show_no_link(http):
    walk(http, lambda person: np.random.default_rng(person).uniform(-7000, 7000))
    assert http.get("/cameras/links").json()["items"] == []


def test_one_person_who_lingers_makes_no_link(http):
    walk(http)
    stays = [{"timestamp": moment(AT_GATE[5] + 500 + n)} for n in range(12)]
    add(http, *[speck(10)] * len(stays), camera_id="shop", items=stays)
    add(http, speck(10), camera_id="gate", timestamp=moment(10**7))
    assert column(http.get("/cameras/links").json()["items"], "target") == ["hall"]


def test_a_route_has_each_track_once_in_order_of_time_however_late_it_comes(http):
    walk(http)
    add(http, speck(11), id="back", camera_id="gate", timestamp=moment(AT_GATE[5] + 5 * 3600))
    add(http, speck(10), id="same", camera_id="gate", track_id=5, timestamp=moment(AT_GATE[5] + 1))
    sightings = post(http, "/route", gallery_id=11, verdict="sure").json()["sightings"]
    assert column(sightings, "camera_id") == ["gate", "hall", "gate"]
    assert [each["span"]["crops"] for each in sightings] == [2, 1, 1]
    assert "unlikely" not in column(post(http, "/route", speck(10)).json()["sightings"], "verdict")
    assert_refused(post(http, "/route", speck(10), timestamp=moment(0)), 422, "camera_id too")


def test_a_sighting_links_to_its_footage(http):
    add(http, speck(0), camera_id="a&b", timestamp="2026-03-14T09:30:00Z")
    template = "https://nvr/p?c={camera}&from={unix-10}&at={time:%H.%M@Europe/Paris}&t={time}"
    assert post(http, "/cameras", name="a&b", playback=template).is_success
    (match,) = find(http, speck(0))
    assert match["playback_url"].endswith("c=a%26b&from=1773480590&at=10.30&t=2026-03-14T09:30:00Z")
    for bad in (
        "javascript:{time}",
        "https://u:p@nvr/{time}",
        "https://nvr/",
        "https://n/{t}{time}",
    ):
        assert_refused(post(http, "/cameras", name="a&b", playback=bad), 422, "playback: ")
    assert_refused(
        post(http, "/cameras", name="x", playback="http://n/{time:%H@Mars}"), 422, "zone"
    )
    post(http, "/cameras", name="a&b")
    assert find(http, speck(0))[0]["playback_url"] is None


@pytest.mark.every_engine
def test_colours_find_people_with_no_picture_and_narrow_a_search_that_has_one(http):
    walk(http)
    matches = find(http, upper=" Red", top_k=40, camera="hall")
    assert np.mean([int(match["id"]) // 2 % 3 == 2 for match in matches]) >= 0.95
    assert (len(matches), matches[0]["verdict"], matches[0]["camera_id"]) == (40, None, "hall")
    assert find(http, speck(4), upper="red")[0]["id"] == "4"
    assert "4" not in column(find(http, speck(4), upper="blue", top_k=PEOPLE), "id")
    assert http.get("/info").json()["colours"] == {"upper": ["black", "blue", "red"]}
    assert_refused(post(http, "/query", upper="mauve"), 422, "black, blue, red")
    assert_refused(post(http, "/query", upper="red", verdict="sure"), 422, "no picture")


def test_a_model_that_knows_no_colours_says_so(bundled, tmp_path):
    with in_process(HashEmbedder(bundled), tmp_path) as service:
        assert_refused(post(service.http, "/query", lower="black"), 422, "knows no colours")
        assert_refused(post(service.http, "/detect", speck(0)), 404, "no detector")
