"""Frames keep their true numbers and times in the videos that recorders really write."""

from datetime import timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

import av
import pytest

from service.cli.times import read_time
from service.domain.errors import ServiceError
from service.sources.video.decoding import Decoder
from service.sources.video.inputs import sort_arguments, starts
from service.sources.video.recording import Recording
from service.sources.video.timing import Timeline
from tests.videos import START, joined, number_shown, ruined, scene, write_video


def read(path, rate=None, fps=None, smeared=()):
    """Checks each frame's number against what it shows, and its time against its number."""
    recording = Recording(path, "door", START, fps)
    frames = list(recording.frames(rate))
    numbers = [frame.number for frame in frames]
    assert all(number_shown(f) == f.number for f in frames if f.number not in smeared)
    times = [(frame.time - START).total_seconds() for frame in frames]
    assert times == pytest.approx([(number - 1) / 30 for number in numbers], abs=0.07)
    assert all(one < other for one, other in pairwise(times))
    return recording, numbers


@pytest.mark.parametrize("rate", [None, 6])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("v.mp4", "libx264"),
        ("v.mkv", "libx264"),
        ("v.ts", "libx264"),
        ("v.avi", "libx264"),
        ("v.mpg", "mpeg2video"),
        ("v.avi", "mpeg4"),
        ("v.mov", "mjpeg"),
    ],
)
def test_every_frame_or_every_fifth_has_its_number_and_time(tmp_path, name, codec, rate):
    recording, numbers = read(write_video(tmp_path / name, codec=codec), rate)
    assert len(numbers) == pytest.approx(12, abs=1) if rate else numbers == [*range(1, 61)]
    assert recording.seconds == pytest.approx(2, abs=0.07)
    assert (recording.jumps, list(recording.damage())) == (0, [])


@pytest.mark.parametrize(("codec", "most"), [("libx264", 45), ("mjpeg", 12)])
def test_frames_that_nothing_needs_are_not_decoded(tmp_path, monkeypatch, codec, most):
    decoded, advance = [], Decoder._advance
    monkeypatch.setattr(Decoder, "_advance", lambda *a: decoded.append(1) or advance(*a))
    assert read(write_video(tmp_path / "v.mov", codec=codec), 6)[1] == [*range(1, 61, 5)]
    assert len(decoded) <= most


@pytest.mark.parametrize("rate", [None, 6])
@pytest.mark.parametrize("second", [10, 500_000])
def test_a_clock_that_jumps_is_joined_up(tmp_path, second, rate):
    one = write_video(tmp_path / "a.ts", range(1, 31), first=3000)
    other = write_video(tmp_path / "b.ts", range(31, 61), first=second)
    recording, numbers = read(joined(tmp_path / "v.ts", one, other), rate)
    assert recording.jumps == 1
    assert numbers[-1] > 55


def test_a_pause_in_a_recording_is_kept_and_a_frame_with_no_time_follows_on():
    timeline = Timeline(fps=10, longest_gap=3600)
    stamps = [None, 50.0, None, 50.2, 650.0, 649.9, 650.2]
    seconds = [timeline.place(stamp, 1) for stamp in stamps]
    assert seconds == pytest.approx([0, 0.1, 0.2, 0.3, 600.1, 600.101, 600.3])


@pytest.mark.parametrize("rate", [None, 6])
@pytest.mark.parametrize(("name", "codec"), [("v.mkv", "libx264"), ("v.avi", "mjpeg")])
def test_a_damaged_packet_is_counted_and_shifts_no_other_frame(tmp_path, name, codec, rate):
    def edit(packet):
        return ruined(packet) if packet.pts == 25 else packet

    video = write_video(tmp_path / name, codec=codec, edit=edit)
    recording, numbers = read(video, rate, smeared=range(23, 31))
    assert numbers[-1] > 55
    assert rate or len(numbers) == 59
    assert [result.error for result in recording.damage()] == ["damaged packets"]


def test_a_bare_stream_needs_its_rate(tmp_path):
    with pytest.raises(ServiceError, match="give --fps"):
        read(write_video(tmp_path / "v.h264"))
    assert read(tmp_path / "v.h264", 6, fps=30)[1] == [*range(1, 61, 5)]


def test_tags_may_be_in_any_encoding_and_a_turned_video_is_set_upright(tmp_path):
    with av.open(tmp_path / "v.mov", "w") as video:
        video.metadata["title"] = "CamXra"
        stream = video.add_stream("mpeg4", 30, width=240, height=320)
        stream.set_display_rotation(90)
        video.mux(stream.encode(av.VideoFrame.from_image(scene(1).rotate(-90, expand=True))))
        video.mux(stream.encode())
    data = (tmp_path / "v.mov").read_bytes()
    (tmp_path / "v.mov").write_bytes(data.replace(b"CamXra", "Caméra".encode("latin-1")))
    assert read(tmp_path / "v.mov")[1] == [1]


def test_a_folder_of_frames_keeps_its_numbers_past_a_missing_or_damaged_one(tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=30\n")
    for number in (1, 3, 10):
        scene(number).save(tmp_path / f"f{number}.png")
    (tmp_path / "f4.png").write_bytes(b"\x89PNG")
    recording, numbers = read(tmp_path)
    assert (numbers, len(list(recording.damage()))) == ([1, 3, 10], 1)


def test_a_motchallenge_sequence_is_read_from_img1_and_a_stray_picture_is_named(tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=30\n")
    for name, number in {"det/1-acf.png": 9, "img1/1.png": 1, "img1/2.png": 2}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        scene(number).save(tmp_path / name)
    assert read(tmp_path)[1] == [1, 2]
    scene(1).save(tmp_path / "img1/cover.png")
    with pytest.raises(ServiceError, match=r"cover\.png has none"):
        read(tmp_path)


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "x.mp4").write_text("no video")
    with pytest.raises(ServiceError, match=r"x\.mp4 as a video"):
        read(tmp_path / "x.mp4")


def test_arguments_are_sorted_into_videos_and_tracks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("day").mkdir()
    for name in ("day/10.MP4", "day/9.mp4", "day/9.jpg", "odd.bin"):
        Path(name).write_bytes(b"\0")
    Path("tracks").write_text("1,1,1,1,20,40")
    videos = [Path("day/9.mp4"), Path("day/10.MP4"), Path("odd.bin")]
    assert sort_arguments(["day", "odd.bin", "day/9.mp4"]) == (videos, None)
    assert sort_arguments(["odd.bin", "tracks"]) == (videos[2:], Path("tracks"))
    refused = {"tracks odd.bin": "video first", "day tracks": "holds 2", "rtsp://u:p@h": "watch`$"}
    for arguments, cause in refused.items():
        with pytest.raises(ServiceError, match=cause):
            sort_arguments(arguments.split())


def test_recordings_start_at_the_times_in_their_names_or_follow_on():
    in_paris = partial(read_time, "name", zone="Europe/Paris")
    named = [Path("ch1_20260314103000_20260314103500.dav"), Path("2026-03-14T11-30-00.mp4")]
    hour = timedelta(hours=1)
    assert starts(named, None, in_paris) == [START, START + hour]
    assert starts(named, START + hour, in_paris) == [START + hour, START + 2 * hour]
    assert starts([Path("a.mp4"), *named], START, in_paris) == [START, None, None]
    with pytest.raises(ServiceError, match="give --start"):
        starts([Path("a.mp4")], None, in_paris)
    with pytest.raises(ServiceError, match="give --timezone"):
        starts(named, None, partial(read_time, "name", zone=None))
