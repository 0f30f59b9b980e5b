import io
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from service.domain.errors import ServiceError
from service.sources.mot import Boxes, choose, read_boxes
from service.sources.video import Recording

START = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
# Track 1 walks in from the left, and is whole from frame 3. Track 2 stays outside the picture.
ROWS = [(n, 1, 10 * n - 29, 11, 20, 40, 0.9, -1, -1, -1) for n in range(1, 13)]
ROWS += [(1, 2, 500, 11, 20, 40, 0.9, -1, -1, -1)]


def frame(number):
    image = Image.new("RGB", (128, 64))
    image.paste((20 * number, 255, 0), (10 * number - 30, 10, 10 * number - 10, 50))
    return image


@pytest.fixture
def boxes(tmp_path):
    def boxes(rows, separator=",", head=""):
        lines = (separator.join(map(str, row)) for row in rows)
        (tmp_path / "tracks.txt").write_text(head + "\n".join(lines))
        return read_boxes(tmp_path / "tracks.txt")

    return boxes


@pytest.fixture(params=["video", "frames"])
def recording(request, tmp_path):
    path = tmp_path / request.param
    if request.param == "frames":
        path.mkdir()
        (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=4\n")
        for number in (1, *range(3, 13)):
            frame(number).save(path / f"f{number}.png")
    else:
        with av.open(path, "w", "matroska") as container:
            stream = container.add_stream("ffv1", 4, width=128, height=64, pix_fmt="bgr0")
            for number in range(1, 13):
                container.mux(stream.encode(av.VideoFrame.from_image(frame(number))))
            container.mux(stream.encode())
    return Recording(path, "door", START)


def test_a_few_whole_crops_of_each_track_with_their_times(recording, boxes):
    skipped, *crops, late = recording.offers(boxes([*ROWS, (99, 3, 1, 1, 20, 40, 1)]), 2)
    assert (skipped.name, skipped.status, late.status) == ("track 2", "skipped", "rejected")
    assert [crop.item["metadata"]["frame"] for crop in crops] == [3, 8]
    assert [crop.item["timestamp"][17:23] for crop in crops] == ["00.500", "01.750"]
    assert {crop.item["track_id"] for crop in crops} == {"1@20260314T093000Z"}
    for crop, number in zip(crops, (3, 8), strict=True):
        assert Image.open(io.BytesIO(crop.picture)).getcolors() == [(800, (20 * number, 255, 0))]


@pytest.mark.parametrize(
    ("rows", "separator", "head"),
    [
        (ROWS, " ", ""),
        (ROWS, ", ", "\ufeffTracks\nframe,id,left,top,w,h\n\n"),
        ([[str(float(n)).replace(".", ",") for n in row] for row in ROWS], ";", ""),
        ([(row[0] - 1, *row[1:6]) for row in reversed(ROWS)], "\t", ""),
        ([(*row[:6], 1, 1, 1) for row in ROWS] + [(3, 9, 90, 1, 30, 60, 0, 3, 1)], ",", ""),
    ],
)
def test_trackers_dialects_give_the_same_crops(boxes, rows, separator, head):
    expected, _ = choose(boxes(ROWS), (128, 64), 2)
    assert choose(boxes(rows, separator, head), (128, 64), 2)[0] == expected


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no rows"),
        ([ROWS[0], (2, 1, 5)], "line 2"),
        ([(1, 1, "nan", 1, 20, 40)], "line 1"),
        ([(n, 1, 9 * n, 5, 9 * n + 20, 45) for n in range(1, 9)], "corners"),
        ([(1, -1, 1, 1, 20, 40)], "detections"),
        ([(1, 1, 0.1, 0.1, 0.2, 0.4)], "in pixels"),
    ],
)
def test_what_is_not_a_trackers_output_is_named(boxes, rows, cause):
    with pytest.raises(ServiceError, match=cause):
        boxes(rows)


def test_a_box_that_another_person_covers_is_passed_over(boxes):
    rows = [(1, 1, 1, 1, 20, 44), (1, 2, 5, 1, 20, 44), (2, 1, 1, 1, 20, 40)]
    assert [(c.track, c.frame) for c in choose(boxes(rows), (128, 64), 1)[0]] == [(2, 0), (1, 1)]


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 2, *[st.floats(-50, 200)] * 4), min_size=1))
def test_every_track_is_accounted_for_and_every_box_is_inside(rows):
    table = np.array(rows)
    frames, tracks = table[:, :2].astype(int).T
    choices, empty = choose(Boxes(frames, tracks, table[:, 2:], np.ones(len(rows))), (128, 64), 3)
    assert sorted([*{choice.track for choice in choices}, *empty]) == sorted(set(tracks))
    assert all(0 <= c.box[0] < c.box[2] <= 128 and 0 <= c.box[1] < c.box[3] <= 64 for c in choices)


def test_boxes_of_a_larger_recording_are_refused(recording, boxes):
    larger = [(*row[:2], *(3 * number for number in row[2:6])) for row in ROWS]
    with pytest.raises(ServiceError, match="outside the 128×64 frames"):
        list(recording.offers(boxes(larger), 1))


def test_a_file_that_is_no_video_is_named(boxes, tmp_path):
    (tmp_path / "x.mp4").write_text("no video")
    with pytest.raises(ServiceError, match="as a video"):
        list(Recording(tmp_path / "x.mp4", "door", START).offers(boxes(ROWS), 1))
