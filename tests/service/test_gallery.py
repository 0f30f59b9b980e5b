import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop, drawn, encoded, files


@pytest.mark.every_engine
def test_a_record_comes_back_as_it_was_sent(http):
    item = {"id": "a b?#%é", "track_id": 17, "metadata": {"x": [1, {"y": "<b>'--"}]}}
    sent = add(
        http,
        crop(),
        camera_id="door",
        label="Zoë",
        timestamp="2026-03-14T10:30:00.25+01:00",
        items=[item],
    )
    assert sent == [{"id": "a b?#%é", "status": "created", "error": None}]
    (record,) = http.get("/gallery").json()["items"]
    assert record == item | {
        "track_id": "17",
        "track": 1,
        "box": None,
        "camera_id": "door",
        "label": "Zoë",
        "timestamp": "2026-03-14T09:30:00.250000Z",
        "image_url": "/gallery/a%20b%3F%23%25%C3%A9/image",
    }
    assert http.get(record["image_url"].removesuffix("/image")).json() == record
    assert (
        Image.open(io.BytesIO(http.get(record["image_url"]).content)).tobytes() == drawn().tobytes()
    )


def test_a_crop_without_a_time_gets_the_time_it_came(http):
    before = datetime.now(UTC)
    (item,) = add(http, crop())
    stamped = datetime.fromisoformat(http.get(f"/gallery/{item['id']}").json()["timestamp"])
    assert before <= stamped <= datetime.now(UTC)


@pytest.mark.every_engine
def test_the_same_pixels_are_never_stored_twice(http):
    first, again = add(http, crop(), crop())
    assert again == first | {"status": "duplicate"}
    assert add(http, encoded(drawn(), "BMP"), id="new") == [again]
    assert add(http, crop(), id=first["id"]) == [again]
    assert http.get("/info").json()["counts"]["crops"] == 1


@pytest.mark.every_engine
def test_clients_that_race_with_one_crop_make_one_record(http):
    with ThreadPoolExecutor(8) as pool:
        items = [item for (item,) in pool.map(lambda _: add(http, crop()), range(8))]
    assert column(items, "status").count("created") == len(set(column(items, "id"))) == 1


@pytest.mark.every_engine
def test_another_picture_under_a_used_id_is_rejected(http):
    items = add(http, crop("red"), crop("blue"), items=[{"id": "x"}, {"id": "x"}])
    assert column(items, "status") == ["created", "rejected"]
    assert_refused(post(http, "/gallery", crop("green"), id="x"), 409, "another picture")


def test_a_bad_image_or_item_does_not_fail_its_batch(http):
    items = add(http, b"", crop("red"), crop("blue"), items=[{}, {}, {"timestamp": "2026-03-14"}])
    assert column(items, "status") == ["rejected", "created", "rejected"]
    assert "empty" in items[0]["error"]
    assert "timestamp: '2026-03-14' has no time zone" in items[2]["error"]


def test_a_batch_of_only_bad_images_is_a_4xx(http):
    reply = post(http, "/gallery", b"text", b"")
    assert_refused(reply, 422, "not a whole JPEG")
    assert column(reply.json()["items"], "status") == ["rejected", "rejected"]


def test_of_a_frame_only_the_box_is_stored(http):
    frame = Image.new("RGB", (640, 360), "white")
    frame.paste(drawn(), (100, 50))
    (item,) = add(http, encoded(frame), box="[100, 50, 164, 178]")
    stored = Image.open(io.BytesIO(http.get(f"/gallery/{item['id']}/image").content))
    assert stored.tobytes() == drawn().tobytes()
    assert find(http, encoded(frame), box="100,50,164,178")[0]["score"] > 0.999


def test_nothing_but_pixels_is_stored(http):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "secret"
    plain = encoded(drawn(seed=0), "JPEG")
    laden = [
        encoded(drawn(seed=1), "JPEG", exif=exif),
        encoded(drawn(seed=2), "JPEG", comment="secret"),
        encoded(drawn(seed=3), "JPEG") + b"secret\xff\xd9",
        encoded(drawn(seed=4), "PNG", exif=exif),
    ]
    stored = [http.get(f"/gallery/{item['id']}/image").content for item in add(http, plain, *laden)]
    assert stored[0] == plain
    assert not any(b"secret" in data for data in stored)
    assert column(add(http, *stored), "status") == ["duplicate"] * 5


@pytest.mark.every_engine
def test_a_deleted_crop_is_gone_everywhere_and_can_come_back(http):
    add(http, crop("red"), crop("blue"), items=[{"id": "red"}, {"id": "blue"}])
    assert http.delete("/gallery/red").status_code == 204
    assert column(find(http, crop("red")), "id") == ["blue"]
    for reply in (
        http.get("/gallery/red"),
        http.get("/gallery/red/image"),
        http.delete("/gallery/red"),
    ):
        assert_refused(reply, 404, "'red'")
    assert add(http, crop("red"), id="red")[0]["status"] == "created"
    assert column(find(http, crop("red")), "id") == ["red", "blue"]


@pytest.mark.every_engine
def test_pages_hold_each_record_once_though_one_is_deleted_between(http):
    ids = column(add(http, *(crop(seed=n) for n in range(6))), "id")
    seen, cursor = [], ""
    while cursor is not None:
        page = http.get("/gallery", params={"limit": 2, "cursor": cursor}).json()
        seen += column(page["items"], "id")
        cursor = page["next_cursor"]
        http.delete(f"/gallery/{seen[-1]}")
    assert seen == ids


def test_a_descriptor_that_is_not_finite_is_refused(http, embedder, monkeypatch):
    real = embedder.embed

    def spoil_first(pixels):
        outputs = real(pixels)
        outputs.vectors[0, 0] = np.nan
        return outputs

    monkeypatch.setattr(embedder, "embed", spoil_first)
    assert column(add(http, crop("red"), crop("blue")), "status") == ["rejected", "created"]
    assert_refused(post(http, "/gallery", crop()), 422, "no finite descriptor")
    assert_refused(post(http, "/query", crop()), 422, "no finite descriptor")


def test_items_may_come_as_a_file(http):
    parts = [*files(crop()), ("items", ("items.json", b'\xef\xbb\xbf[{"id": "x"}]'))]
    assert http.post("/gallery", files=parts).json()["items"][0]["id"] == "x"


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-14T09:30:00Z",
        "2026-03-14 10:30+0100",
        "2026-03-14t09:30:00z",
        "20260314T093000Z",
        "2026-03-14 09:30:00 UTC",
        "1773480600",
        "1773480600000",
    ],
)
def test_spellings_of_a_time(http, time):
    add(http, crop(), id="x", timestamp=time)
    assert http.get("/gallery/x").json()["timestamp"] == "2026-03-14T09:30:00Z"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"timestamp": "2026-03-14T09:30:00"}, "timestamp: '2026-03-14T09:30:00' has no time zone"),
        ({"timestamp": "20260314"}, "no time zone"),
        ({"timestamp": "03/04/2026"}, "ISO 8601"),
        ({"timestamp": "0001-01-01T00:00:00+05:00"}, "timestamp"),
        ({"camera": "door"}, "camera: no such field"),
        ({"camera_id": ["a", "b"]}, "camera_id: given twice"),
        ({"label": "x" * 257}, "label: String should have at most 256"),
        ({"label": "a\x00"}, "label: control characters"),
        ({"id": "../x"}, "id: "),
        ({"box": "1,2,3"}, "box: a box is four numbers"),
        ({"box": "0,0,nan,9"}, "box: "),
        ({"box": "0,0,199,99"}, "mostly outside the 64×128 picture"),
        ({"items": "{"}, "items: not valid JSON"),
        ({"items": "[" * 5000}, "items: not valid JSON"),
        ({"items": '[{"label": "\\ud800"}]'}, "items: not valid JSON"),
        ({"items": "[1]"}, "items: it must be a JSON list"),
        ({"items": [{}, {}]}, "items: the list's length is 2"),
        ({"metadata": '{"a": 1e999}'}, "metadata: "),
        ({"metadata": '{"a":' * 17 + "1" + "}" * 17}, "metadata: nested deeper"),
        ({"metadata": json.dumps({"a": "x" * 17_000})}, "metadata: larger"),
    ],
)
def test_a_bad_field_is_named(http, fields, cause):
    assert_refused(post(http, "/gallery", crop(), **fields), 422, cause)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
NAMES = ["id", "camera_id", "timestamp", "track_id", "label", "box", "metadata"]


@given(st.dictionaries(st.sampled_from(NAMES), anything, max_size=2))
def test_any_item_is_refused_or_can_be_read_back(http, item):
    reply = post(http, "/gallery", crop(), items=[item])
    assert reply.status_code in (200, 422)
    if reply.status_code == 200:
        (record,) = http.get("/gallery").json()["items"]
        assert record["metadata"] == (item.get("metadata") or {})
        assert http.delete(record["image_url"].removesuffix("/image")).status_code == 204
