"""Times the two commands as a user runs them, and a plain loop beside them."""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import av
import httpx
import numpy as np
import supervision as sv
from prometheus_client.parser import text_string_to_metric_families
from trackers import ByteTrackTracker

from benchmarks.engines import free_port, started
from benchmarks.servers import Server
from benchmarks.video.accuracy import START
from benchmarks.video.clips import FPS, lengthened
from benchmarks.video.streams import MediaMtx, publishing
from model.detection.detector import Detector

RECORDING_SECONDS, PLAIN_SECONDS, LIVE_SECONDS = 60, 5, 20
SETTLING_SECONDS = 8
CAMERAS = 4


def plain_loop(clip: Path, detector: Detector) -> dict[str, float]:
    """Decodes, detects and tracks every frame, with the same detector, and stores nothing."""
    tracker, began = ByteTrackTracker(frame_rate=FPS), time.process_time()
    with av.open(clip) as video:
        for frame in islice(video.decode(video=0), PLAIN_SECONDS * FPS):
            (found,) = detector.detect([np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)])
            tracker.update(sv.Detections(found.boxes, confidence=found.scores))
    return {"cameras_for_each_core": PLAIN_SECONDS / (time.process_time() - began)}


def recording(clip: Path, detector: Path, server: Server) -> dict[str, float]:
    """The time includes the command's start, and the server's work on the crops."""
    video = lengthened(clip, RECORDING_SECONDS, clip.with_stem(f"long-{clip.stem}"))
    options = ["--camera", clip.stem, "--start", START.isoformat(), "--json"]
    used, began = _children_cpu_seconds(), time.perf_counter()
    with _passerby(["ingest-video", str(video), *options], detector, server, clip.parent) as run:
        output, errors = run.communicate()
    if run.returncode:
        sys.exit(errors)
    return {
        "times_real_time": RECORDING_SECONDS / (time.perf_counter() - began),
        "cameras_for_each_core": RECORDING_SECONDS / (_children_cpu_seconds() - used),
        "crops": json.loads(output)["created"],
    }


def live(clip: Path, detector: Path, server: Server) -> dict[str, Any]:
    """Follows four cameras. The server, mediamtx and the publishers run on the same cores."""
    names, port = [f"{clip.stem}-{n}" for n in range(CAMERAS)], free_port()
    with ExitStack() as stack:
        relay = stack.enter_context(started(MediaMtx))
        for name in names:
            stack.enter_context(publishing(clip, relay.url(name)))
        cameras = clip.with_suffix(".toml")
        cameras.write_text("".join(f'{name} = "{relay.url(name)}"\n' for name in names))
        command = ["watch", str(cameras), "--metrics-port", str(port)]
        run = stack.enter_context(_passerby(command, detector, server, clip.parent))
        stack.callback(run.communicate)
        stack.callback(run.terminate)
        time.sleep(SETTLING_SECONDS)
        watcher, began = Server(server.client, run.pid, 0), time.perf_counter()
        before = np.array([watcher.cpu_seconds(), server.cpu_seconds(), *_counts(port)])
        delays = _delays_of_first_crops(server, names)
        after = np.array([watcher.cpu_seconds(), server.cpu_seconds(), *_counts(port)])
        cores, server_cores, detected, still, dropped, late = (after - before) / (
            time.perf_counter() - began
        )
        return {
            "cameras": CAMERAS,
            "cameras_for_each_core": CAMERAS / cores,
            "cores_of_watch": cores,
            "cores_of_server": server_cores,
            "frames_looked_at_a_second_for_each_camera": (detected + still) / CAMERAS,
            "share_of_them_still": still / (detected + still),
            "frames_dropped_a_second": dropped + late,
            "tracks": len(delays),
            "first_crop_median_seconds": np.median(delays) if delays else None,
            "first_crop_longest_seconds": max(delays, default=None),
            "peak_megabytes": watcher.peak_bytes() / 1e6,
        }


def _delays_of_first_crops(server: Server, cameras: list[str]) -> list[float]:
    """Returns, for each new track, the time from its first crop's frame to its being listed."""
    seen: set[str] = set()
    delays, deadline, is_first_look = [], time.monotonic() + LIVE_SECONDS, True
    while time.monotonic() < deadline:
        asked = {"camera": cameras, "newest_first": True, "limit": 1000 if is_first_look else 50}
        for record in server.client.call("GET", "/gallery", params=asked)["items"][::-1]:
            if record["track_id"] not in seen and not is_first_look:
                delays.append(time.time() - datetime.fromisoformat(record["timestamp"]).timestamp())
            seen.add(record["track_id"])
        is_first_look = False
        time.sleep(0.2)
    return delays


def _counts(port: int) -> list[float]:
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return [
        sum(s.value for s in samples if s.name.endswith("_total") and kind in s.labels.values())
        for kind in ("detected", "still", "dropped", "late")
    ]


def _passerby(
    arguments: list[str], detector: Path, server: Server, state: Path
) -> subprocess.Popen[str]:
    settings = {
        "PASSERBY_URL": server.client.url,
        "PASSERBY_API_KEY": server.client.http.headers["Authorization"].split()[1],
        "PASSERBY_DETECTOR": str(detector),
        "PASSERBY_DEVICE": "cpu",
        "PASSERBY_STATE_DIR": str(state),
    }
    command, pipe = [sys.executable, "-m", "service", *arguments], subprocess.PIPE
    return subprocess.Popen(command, env=os.environ | settings, stdout=pipe, stderr=pipe, text=True)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
