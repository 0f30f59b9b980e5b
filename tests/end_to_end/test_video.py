import json
import os
import signal
from pathlib import Path

import httpx
import pytest

from tests.calls import assert_refused, column, post
from tests.detectors import detector
from tests.pictures import encoded
from tests.processes import follower, passerby, server
from tests.services import eventually
from tests.videos import GREEN, RED, SIZE, boxes, colour_of, scene, write_video

VIDEO_DATA = os.environ.get("PASSERBY_VIDEO_DATA")


def records(running):
    return running.http.get("/gallery", params={"limit": 1000}).json()["items"]


def tracks(running):
    """Returns the colours of each track's crops."""
    found = {}
    for record in records(running):
        colour = colour_of(running.http.get(record["image_url"]).content)
        found.setdefault(record["track_id"], set()).add(colour)
    return found


def test_a_folder_of_videos_is_added_once_past_a_file_that_is_broken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PASSERBY_DETECTOR", str(detector(tmp_path / "d.onnx")))
    Path("day").mkdir()
    write_video(tmp_path / "day/9.mp4")
    write_video(tmp_path / "day/10.mkv", range(61, 119))
    Path("day/11.mp4").write_bytes(b"\0 cut short")
    Path("specks.txt").write_text("1,1,50,50,4,4")
    options = "--camera", "door", "--start", "2026-03-14T09:30Z"
    with server(tmp_path / "data") as running:
        first = passerby("ingest-video", "day", *options, status=1)
        assert "can't read day/11.mp4" in first.stderr
        assert "10.mkv (2 of 3): read 1.9 s from 2026-03-14T09:30:02" in first.stderr
        assert sorted(map(list, tracks(running).values())) == [[GREEN]] * 2 + [[RED]] * 2
        stored = records(running)
        assert {record["metadata"]["source"] for record in stored} == {"9.mp4", "10.mkv"}

        again = passerby("ingest-video", "day/9.mp4", "day/10.mkv", *options, "--json")
        counts = json.loads(again.stdout)
        assert (counts["created"], counts["duplicate"]) == (0, len(stored))
        nothing = passerby("ingest-video", "day/9.mp4", "specks.txt", *options, status=1)
        assert "nothing was stored, as no person's track has a usable box" in nothing.stderr


def test_a_server_with_a_detector_finds_the_people_in_a_frame(tmp_path):
    frame = encoded(scene(10))
    with server(tmp_path / "data", "--detector", detector(tmp_path / "d.onnx")) as running:
        assert running.http.get("/info").json()["detector"]
        found = post(running.http, "/detect", frame).json()
        assert (found["width"], found["height"]) == SIZE
        red, green = sorted(column(found["people"], "box"))
        assert red == pytest.approx(boxes(10)[RED], abs=4)
        assert green == pytest.approx(boxes(10)[GREEN], abs=4)
        assert_refused(post(running.http, "/detect", b"text"), 422, "picture")
        assert records(running) == []


def test_watch_outlasts_the_loss_of_its_camera_and_of_its_server(tmp_path, program):
    program("mediamtx")
    from benchmarks.engines import free_port, started
    from benchmarks.video.streams import PASSWORD, MediaMtx, publishing

    clip, port = write_video(tmp_path / "v.mp4", range(1, 120)), free_port()
    options = "--detector", detector(tmp_path / "d.onnx"), "--metrics-port", port

    def metrics():
        return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text

    with (
        started(MediaMtx) as relay,
        publishing(clip, relay.url("door")),
        server(tmp_path / "data") as first,
    ):
        wrong = relay.url("door").replace(PASSWORD, PASSWORD + "x")
        (tmp_path / "c.toml").write_text(f'door = "{relay.url("door")}"\nyard = "{wrong}"')
        with follower("watch", tmp_path / "c.toml", *options, until="Watching") as source:
            eventually(lambda: len(tracks(first)) >= 2)
            assert 'passerby_camera_up{camera="door"} 1' in metrics()
            assert 'passerby_camera_up{camera="yard"} 0' in metrics()
            runs = {track.partition("@")[2] for track in tracks(first)}

            first.process.kill()
            relay.kill()
            eventually(lambda: 'passerby_camera_up{camera="door"} 0' in metrics())
            relay.start()
            eventually(lambda: 'passerby_camera_up{camera="door"} 1' in metrics())
            eventually(lambda: "passerby_watch_queued_crops 0" not in metrics())
            with server(tmp_path / "data") as second:
                eventually(lambda: {t.partition("@")[2] for t in tracks(second)} > runs)
                shown = metrics() + source.stop(signal.SIGTERM) + source.log()
                assert "0 rejected" in shown
                assert "crops stay in" not in shown
                assert all(colours in ({RED}, {GREEN}) for colours in tracks(second).values())
                assert "door: no video from rtsp://127.0.0.1" in shown
                assert "401" in shown
                assert PASSWORD not in shown + str(records(second))


@pytest.mark.skipif(not VIDEO_DATA, reason="set PASSERBY_VIDEO_DATA to the sequences' folder")
@pytest.mark.parametrize("sequence", ["PETS09-S2L1", "KITTI-17"])
def test_most_real_people_are_stored_in_few_tracks(tmp_path, sequence):
    from benchmarks.video.accuracy import measure
    from model.detection.detector import Detector
    from service.client.http import Client

    found = Detector(Path(VIDEO_DATA, "yolox_nano.onnx"), "cpu")
    with server(tmp_path / "data") as running:
        figures = measure(Path(VIDEO_DATA, sequence), found, Client(running.url, running.key))
    assert figures["people_stored"] >= 0.85
    assert figures["crops_of_a_person"] >= 0.85
    assert figures["tracks_for_each_person"] <= 2.5
