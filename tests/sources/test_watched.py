from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.client.http import Client
from service.domain.errors import ServiceError
from service.sources import watched
from service.sources.folder import FolderSource
from service.sources.ledger import Ledger
from service.sources.pattern import compile_pattern
from service.sources.times import Clock
from tests.calls import column
from tests.hash_model import HashEmbedder, speck
from tests.pictures import drawn, encoded
from tests.services import in_process

JPEG = encoded(drawn(), "JPEG")


@pytest.fixture
def client(bundled, tmp_path):
    with in_process(HashEmbedder(bundled), tmp_path) as service, closing(Client("", "")) as client:
        client.http = service.http
        yield client


@pytest.fixture
def door(tmp_path):
    (tmp_path / "ftp" / "door").mkdir(parents=True)
    return tmp_path / "ftp" / "door"


@pytest.fixture
def start(client, door, tmp_path):
    def start(pattern=None, zone="Europe/Paris"):
        clock = Clock.for_column([], zone, None)
        source = FolderSource(
            door.parent, {}, "camera_id", pattern and compile_pattern(pattern), clock
        )
        folder = watched.WatchedFolder(source, Ledger(tmp_path / "state", "a test"))
        return lambda scans=2: [
            fate.status
            for _ in range(scans)
            for fate in folder._send_settled(client, folder._scan())
        ]

    return start


@pytest.mark.parametrize(
    "half", [b"", JPEG[:900], JPEG[:900] + bytes(len(JPEG) - 900), speck(0)[:99]]
)
def test_a_half_written_file_is_left_until_it_is_whole(start, door, client, half):
    scan = start()
    (door / "1.jpg").write_bytes(half)
    (door / "2.jpg.part").write_bytes(speck(2))
    (door / "Thumbs.db").write_bytes(b"junk")
    assert scan() == ["skipped"]
    (door / "1.jpg").write_bytes(JPEG)
    assert (scan(1), scan(1), scan()) == ([], ["created"], [])
    (record,) = client.call("GET", "/gallery")["items"]
    assert (record["camera_id"], client.http.get(record["image_url"]).content) == ("door", JPEG)


def test_a_file_that_stays_broken_is_reported_once(start, door, monkeypatch):
    monkeypatch.setattr(watched, "STALLED", 0)
    (door / "1.jpg").write_bytes(JPEG[:900])
    assert start()(4) == ["rejected"]


def test_a_restart_sends_what_is_new_and_brings_back_nothing_deleted(start, door, client):
    for number in range(70):
        (door / f"{number}.png").write_bytes(speck(number))
    assert start()() == ["created"] * 70
    client.call("DELETE", "/gallery?camera=door")
    (door / "new.png").write_bytes(speck(70))
    assert start()() == ["created"]
    assert column(client.call("GET", "/gallery")["items"], "metadata") == [{"file": "door/new.png"}]


def upload(root, name, data=JPEG):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(data)
    return root / name


def test_a_jpeg_without_its_end_marker_is_sent_at_once(start, door):
    upload(door, "1.jpg", JPEG[:-2])
    assert start()() == ["created"]


def test_a_picture_in_a_format_that_is_not_read_is_rejected_and_not_skipped(
    start, door, monkeypatch
):
    monkeypatch.setattr(watched, "STALLED", 0)
    upload(door, "1.gif", encoded(drawn(), "GIF"))
    upload(door, "2.HEIC", encoded(drawn(), "HEIF"))
    assert start()() == ["rejected", "created"]


def test_uploads_in_folders_by_date_wait_for_a_pattern_and_a_zone(start, door, client):
    upload(door.parent, "2026/03/14/Front Door_00_20260314093005.jpg")
    assert start()(4) == ["rejected"]
    with pytest.raises(ServiceError, match=r"Front Door.*--timezone"):
        start("{camera}_*_{time}.jpg", zone=None)()
    assert start("{camera}_*_{time}.jpg")() == ["created"]
    (record,) = client.call("GET", "/gallery")["items"]
    assert (record["camera_id"], record["timestamp"]) == ("Front Door", "2026-03-14T08:30:05Z")


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2039, 1, 1)),
    st.sampled_from(
        [
            "%Y",
            "%Y/%m/%d",
            "%Y/%b",
            "%Y%m",
            "%Y-%m",
            "%F",
            "%F_%H",
            "%Y%m%d/%H",
            "%d.%m.%Y",
            "%m-%d-%y",
            "%y%m%d",
            "%y/%m/%d",
            "%d-%b-%Y",
            "%d%m%Y",
        ]
    ),
)
def test_a_date_is_never_a_camera(tmp_path, moment, spelling):
    path = upload(tmp_path, moment.strftime(f"{spelling}/1.jpg"))
    assert "is a date" in FolderSource(tmp_path, subfolders="camera_id").offer(path).error


@pytest.mark.parametrize(
    "camera", ["1", "101", "2001", "10.0.0.12", "2026 hall", "00-18-ae-a8-da-2a"]
)
def test_a_camera_may_be_named_by_numbers(tmp_path, camera):
    path = upload(tmp_path, f"{camera}/2026/03/14/1.jpg")
    assert FolderSource(tmp_path, subfolders="camera_id").offer(path).item["camera_id"] == camera


@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [
        ("{camera}_*_{time}.jpg", "%Y/%m/%d/gate 2_00_%Y%m%d%H%M%S.jpg"),
        ("{camera}_*_{time}_*+.jpg", "gate 2_01_%Y%m%d%H%M%S000_MOTION_DETECTION.jpg"),
        ("{camera}_{time}_*.jpg", "gate 2_%Y-%m-%d_%H-%M-%S_001.jpg"),
        ("{camera}/{time}.jpg", "gate 2/%Y/%m/%d/%H.%M.%S.jpg"),
        ("{date}/{camera}/{time}[*].jpg", "%Y-%m-%d/gate 2/%H%M%S[M].jpg"),
        ("{camera}-{time}.jpg", "gate 2-%d.%m.%Y %H.%M.%S.jpg"),
        ("{time}_{camera}.jpg", "%Y%m%dT%H%M%SZ_gate 2.jpg"),
        ("{camera}-{time}.jpg", "gate 2-UNIX.jpg"),
    ],
)
@given(st.integers(10**9, 2 * 10**9 - 1))
def test_a_pattern_gives_the_time(tmp_path, pattern, spelling, seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    path = upload(tmp_path, moment.strftime(spelling).replace("UNIX", str(seconds)))
    item = (
        FolderSource(tmp_path, {}, "camera_id", compile_pattern(pattern), Clock(UTC))
        .offer(path)
        .item
    )
    assert (item["camera_id"], item["timestamp"]) == ("gate 2", moment.isoformat())


def test_a_pattern_names_the_camera_and_track(door):
    source = FolderSource(door.parent, pattern=compile_pattern("{Camera}_t{track}_*+.jpg"))
    for name in ("Gate (1)_t7_09_30.JPG", "other.jpg"):
        (door / name).write_bytes(JPEG)
    item = source.offer(door / "Gate (1)_t7_09_30.JPG").item
    assert (item["camera_id"], item["track_id"]) == ("Gate (1)", "7")
    assert "--pattern" in source.offer(door / "other.jpg").error
    assert not compile_pattern("{camera}_{track}_*.jpg").search("front_door_8_001.jpg")
    found = compile_pattern("{camera+}_{track}_*.jpg").search("a/front_door_8_001.jpg")
    assert found.groups() == ("front_door", "8")
    with pytest.raises(ServiceError, match="each once"):
        compile_pattern("{cam}.jpg")
