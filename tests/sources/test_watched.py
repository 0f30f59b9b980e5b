from contextlib import closing

import pytest

from service.client.http import Client
from service.domain.errors import ServiceError
from service.sources import watched
from service.sources.folder import FolderSource, compile_pattern
from service.sources.ledger import Ledger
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
    def start():
        source = FolderSource(door.parent, subfolders="camera_id")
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
