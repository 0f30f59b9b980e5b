"""A real RTSP server on loopback, and stand-ins for cameras that publish a file to it."""

import itertools
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av

from benchmarks.engines import Daemon, program

USER, PASSWORD = "viewer", "s3cr3t-pw"


class MediaMtx(Daemon):
    def command(self) -> list[str]:
        rights = [{"action": "publish"}, {"action": "read"}]
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [{"user": USER, "pass": PASSWORD, "permissions": rights}],
            "paths": {"all_others": {}},
        } | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        (self.folder / "mediamtx.yml").write_text(json.dumps(settings))
        return [program("mediamtx"), "mediamtx.yml"]

    def url(self, path: str) -> str:
        return f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{path}"


@contextmanager
def publishing(file: Path, url: str) -> Iterator[None]:
    """Plays a video over and over in real time, and connects again if the server goes away."""
    stop = threading.Event()

    def publish() -> None:
        while not stop.is_set():
            with suppress(av.FFmpegError):
                play(file, url, stop)
            stop.wait(0.2)

    (thread := threading.Thread(target=publish, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def play(file: Path, url: str, stop: threading.Event) -> None:
    with av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
        began = time.monotonic()
        for seconds, packet in repeated(file, output):
            if stop.wait(began + seconds - time.monotonic()):
                return
            output.mux(packet)


def repeated(
    file: Path, output: av.container.OutputContainer
) -> Iterator[tuple[float, av.Packet[av.VideoStream]]]:
    """Gives an MP4 file's packets without end, each with its time and ready for `output`."""
    for turn in itertools.count():
        with av.open(file) as video:
            stream = video.streams.video[0]
            if not turn:
                target = output.add_stream_from_template(stream)
            shift = turn * (stream.duration or 0)
            for packet in video.demux(stream):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    seconds = float(packet.dts * packet.time_base)
                    packet.stream = target
                    yield seconds, packet
