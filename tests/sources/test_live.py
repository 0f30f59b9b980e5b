"""The parts of `passerby watch`, each alone. tests/end_to_end/test_video.py has a real stream."""

import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import av
import numpy as np
import pytest

from model.detection.detector import Detector
from service.client.default_detector import default_detector
from service.domain.crops import Outcome
from service.domain.errors import ServiceError
from service.sources.sending import Crop
from service.sources.video.decoding import Decoder
from service.sources.video.live import connection, follower, watcher
from service.sources.video.live.batching import DetectionBatcher
from service.sources.video.live.cameras import Camera, read_cameras
from service.sources.video.live.disk_queue import DiskQueue
from service.sources.video.live.metrics import REGISTRY
from service.sources.video.options import Options
from tests import detectors
from tests.pictures import encoded
from tests.services import eventually
from tests.videos import START, colour_of, number_shown, scene, write_video


@contextmanager
def serving(answer):
    """Runs a web server on loopback, whose replies `answer` writes."""
    handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": answer})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def detector(tmp_path):
    return Detector(detectors.detector(tmp_path / "d.onnx"), "cpu")


def test_a_file_of_cameras_is_read_and_a_source_is_only_its_host(tmp_path):
    text = (
        '# gates\ndoor = "rtsp://u:hunter2@a:554/s"\n"back yard" = "RTSP://b/pw=hunter2?x=hunter2"'
    )
    (tmp_path / "c.toml").write_text(text, "utf-8-sig")
    cameras = read_cameras([str(tmp_path / "c.toml")], None)
    assert [(c.name, c.source) for c in cameras] == [
        ("door", "rtsp://a:554"),
        ("back yard", "rtsp://b"),
    ]
    assert cameras[1].url == "rtsp://b/pw=hunter2?x=hunter2"
    assert "hunter2" not in repr(cameras)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["rtsp://u:hunter2@host/s"], None),
        (["rtsp://u:hunter2@host/s"] * 2, "door"),
        (["u:hunter2@host/s"], "door"),
        (["rtps://u:hunter2@host/s"], "door"),
        (["rtsp://u:hunter2/x@host/s"], "door"),
        (["rtsp://hunter2:12#4@host/s"], "door"),
        (["rtsp://u:[hunter2]@host/s"], "door"),
        (["rtsp://u:hunter2"], "door"),
        (["rtsp://host/s"], "rtsp://u:hunter2@host/s"),
        ("door = rtsp://u:hunter2@host/s", None),
        ('"rtsp://u:hunter2@host/s" = "door"', None),
        ('[door]\nurl = "rtsp://u:hunter2@host/s"', None),
    ],
)
def test_a_mistake_is_refused_without_the_password(tmp_path, arguments, name):
    if isinstance(arguments, str):
        (tmp_path / "c.toml").write_text(arguments)
        arguments = [str(tmp_path / "c.toml")]
    with pytest.raises(ServiceError) as refusal:
        read_cameras(arguments, name)
    assert "hunter2" not in str(refusal.value)


def test_the_queue_outlasts_a_restart_drops_the_oldest_and_leaves_no_trace(tmp_path):
    file = tmp_path / "state/queue.sqlite"
    crops = [Crop(str(n), b"picture%03d" % n * 1000, {"n": n}) for n in range(50)]
    with closing(DiskQueue(file, 200_000)) as queue:
        dropped = sum(queue.put([crop]) for crop in crops)
    assert 150_000 < file.stat().st_size <= 200_000
    assert file.stat().st_mode & 0o077 == 0
    with closing(DiskQueue(file, 200_000)) as queue:
        assert list(queue.newest(3).values()) == crops[-3:]
        assert list(queue.newest(99).values()) == crops[dropped:]
        queue.remove(queue.newest(99))
        assert len(queue) == 0
    assert b"picture0" not in file.read_bytes()


def test_frames_of_several_cameras_share_a_batch(detector, monkeypatch):
    sizes, detect = [], detector.detect

    def slowly(frames, least):
        sizes.append(len(frames))
        eventually(lambda: sum(sizes) + batcher._waiting.qsize() == 5)
        return detect(frames, least)

    monkeypatch.setattr(detector, "detect", slowly)
    batcher, numbers = DetectionBatcher(detector, 1), [1, 21, 41, 61, 81]
    with ThreadPoolExecutor(5) as pool:
        found = list(pool.map(lambda n: batcher.detect(np.asarray(scene(n))), numbers))
    assert max(sizes) == 2
    np.testing.assert_allclose([f.boxes[0, 0] for f in found], 10 + 2 * np.array(numbers), atol=3)


def test_a_follower_that_is_behind_drops_frames_and_takes_up_at_a_key_frame(tmp_path, monkeypatch):
    now, said = time.monotonic(), []
    monkeypatch.setattr(follower.time, "monotonic", lambda: now)
    camera = follower.Follower(Camera("slow", "", ""), None, Options(), None, said.append)
    ages = [0] * 15 + [1] * 15 + [3] * 5 + [0] * 26
    with av.open(write_video(tmp_path / "v.mkv")) as video:
        decoder = Decoder(video, 6)
        packets = zip(decoder.packets(), ages, strict=True)
        arrivals = (connection.Arrival(decoder, p, START, now - age) for p, age in packets)
        frames = list(camera._fresh_frames(arrivals))
    assert [frame.number for frame in frames] == [1, 6, 11, 46, 51, 56]
    assert [number_shown(frame) for frame in frames] == [1, 6, 11, 46, 51, 56]
    labels = {"camera": "slow", "cause": "late"}
    assert REGISTRY.get_sample_value("passerby_camera_lost_packets_total", labels) == 15
    assert sum("dropping frames" in line for line in said) == 1


def test_a_camera_that_goes_silent_is_reported_and_refused_crops_are_kept(
    tmp_path, detector, monkeypatch
):
    monkeypatch.setattr(follower, "SILENT_SECONDS", 0.5)
    monkeypatch.setattr(watcher, "RETRY_SECONDS", 0)
    said, taken, calls, done = [], [], [], threading.Event()

    def motion_jpeg(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        for number in range(1, 100, 3):
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
            picture = encoded(scene(number), "JPEG")
            request.wfile.write(head % len(picture) + picture + b"\r\n")
            time.sleep(0.06)
        done.wait(30)

    def add(pictures, items, update):
        calls.append(1)
        if len(calls) == 2:
            raise ServiceError("the server answered 507")
        taken.extend(zip(pictures, items, strict=True))
        return [Outcome(id="x", status="created") for _ in items]

    def up():
        return REGISTRY.get_sample_value("passerby_camera_up", {"camera": "hall"})

    with serving(motion_jpeg) as host, closing(DiskQueue(tmp_path / "q", 10**6)) as queue:
        cameras, client = (
            [Camera.checked("hall", f"http://u:hunter2@{host}/")],
            SimpleNamespace(add=add),
        )
        with closing(
            watcher.Watcher(cameras, detector, Options(), queue, client, said.append)
        ) as run:
            results = run.results()
            eventually(lambda: next(results))
            assert up() == 1
            eventually(lambda: "silent" in said[-1])
            assert up() == 0
            list(run.last_results())
            list(run.last_results())
        done.set()
        assert len(queue) == 0
    assert "Crops stay in the queue, as the server answered 507" in said
    assert (
        len(taken) > 2 == len({(colour_of(picture), item["track_id"]) for picture, item in taken})
    )
    assert "hunter2" not in str((said, taken))


def test_the_default_detector_is_downloaded_once_and_checked(tmp_path):
    asked, digest = [], hashlib.sha256(b"weights").hexdigest()

    def release(request):
        asked.append(request.path)
        request.send_response({"/release": 302, "/asset": 200}.get(request.path, 404))
        request.send_header("Location", "/asset")
        request.end_headers()
        request.wfile.write(b"weights")

    def download(path, sha256=digest):
        return default_detector(tmp_path / "state", print, f"http://{host}{path}", sha256)

    with serving(release) as host:
        for arguments in (["/gone"], ["/release", "0" * 64]):
            with pytest.raises(ServiceError, match=f"{host}.*save it as .*yolox_nano.onnx"):
                download(*arguments)
        assert not list((tmp_path / "state").iterdir())  # but it is there, to save the file in
        assert download("/release").read_bytes() == b"weights"
        asked.clear()
        download("/release").unlink()
        assert asked == []
    with pytest.raises(ServiceError, match=r"can't download.*--detector"):
        download("/release")
