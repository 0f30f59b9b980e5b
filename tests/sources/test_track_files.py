import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from service.domain.errors import ServiceError
from service.sources.sending import Crop
from service.sources.video.recording import Recording
from service.sources.video.track_files.boxes import Boxes, read_boxes
from service.sources.video.track_files.choosing import choose
from service.sources.video.track_files.cutting import tracked_crops
from tests import videos
from tests.videos import GREEN, RED, START, colour_of, joined, ruined, write_video

# Track 1 walks in from the left, and is whole from frame 3. Track 2 stays outside the picture.
ROWS = [(n, 1, 10 * n - 29, 11, 20, 40, 0.9, -1, -1, -1) for n in range(1, 13)]
ROWS += [(1, 2, 500, 11, 20, 40, 0.9, -1, -1, -1)]
WALKERS = [
    (number, track, x1 + 1, y1 + 1, x2 - x1, y2 - y1)
    for number in range(1, 61)
    for track, (x1, y1, x2, y2) in enumerate(videos.boxes(number).values(), start=1)
]


def frame(number, size=(128, 64)):
    image = Image.new("RGB", size)
    image.paste((20 * number, 255, 0), (10 * number - 30, 10, 10 * number - 10, 50))
    return image


@pytest.fixture
def boxes(tmp_path):
    def boxes(rows, separator=",", head="", **options):
        lines = (row if isinstance(row, str) else separator.join(map(str, row)) for row in rows)
        (tmp_path / "tracks.txt").write_text(head + "\n".join(lines))
        return read_boxes(tmp_path / "tracks.txt", **options)

    return boxes


@pytest.fixture
def cut(tmp_path, boxes):
    def cut(path, rows, per_track=4):
        recording = Recording(path, "door", START)
        return list(tracked_crops(recording, boxes(rows), per_track, tmp_path / "notes"))

    return cut


@pytest.fixture(params=["video", "frames"])
def recording(request, tmp_path):
    if request.param == "video":
        return write_video(tmp_path / "v.mkv", range(1, 13), 4, (128, 64), "ffv1", draw=frame)
    (tmp_path / "frames").mkdir()
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=4\n")
    for number in (1, *range(3, 13)):
        frame(number).save(tmp_path / f"frames/f{number}.png")
    return tmp_path / "frames"


def test_a_few_whole_crops_of_each_track_with_their_times(recording, cut):
    skipped, *crops, late = cut(recording, [*ROWS, (99, 3, 1, 1, 20, 40, 1)], 2)
    assert (skipped.name, skipped.status, late.status) == ("track 2", "skipped", "rejected")
    assert [crop.item["timestamp"][17:23] for crop in crops] == ["00.500", "01.750"]
    assert {crop.item["track_id"] for crop in crops} == {"1@20260314T093000Z"}
    for crop, number in zip(crops, (3, 8), strict=True):
        name = recording.name
        assert crop.item["metadata"] == {"source": name, "file": name, "frame": number}
        assert crop.item["frame_box"] == [10 * number - 30, 10, 10 * number - 10, 50]
        assert Image.open(io.BytesIO(crop.picture)).getcolors() == [(800, (20 * number, 255, 0))]


def test_another_run_with_the_same_camera_and_start_gets_other_track_ids(recording, cut):
    first, other, again = (cut(recording, rows)[-1] for rows in (ROWS, ROWS[:8], ROWS))
    assert again == first
    assert other.item["track_id"].startswith(first.item["track_id"] + "-")


def test_boxes_follow_a_change_of_size(tmp_path, cut):
    small = write_video(tmp_path / "a.ts", range(1, 31))
    large = write_video(tmp_path / "b.ts", range(31, 61), size=(640, 480), first=30)
    crops = cut(joined(tmp_path / "v.ts", small, large), WALKERS)
    assert [colour_of(crop.picture) for crop in crops] == [RED, GREEN] * 4
    assert crops[-2].item["frame_box"] == [2 * n for n in videos.boxes(46)[RED]]


def test_the_next_box_stands_in_for_one_in_a_damaged_frame(tmp_path, cut):
    def edit(packet):
        return ruined(packet) if packet.pts == 15 else packet

    *crops, damage = cut(write_video(tmp_path / "v.avi", codec="mjpeg", edit=edit), WALKERS)
    assert [crop.item["metadata"]["frame"] for crop in crops[::2]] == [1, 17, 31, 46]
    assert all(isinstance(crop, Crop) and colour_of(crop.picture) for crop in crops)
    assert (damage.status, damage.error) == ("skipped", "damaged packets")


CORNERS = [(x - 1, y - 1, x - 1 + w, y - 1 + h, n - 1, id) for n, id, x, y, w, h, *_ in ROWS]


@pytest.mark.parametrize(
    ("rows", "separator", "head"),
    [
        (ROWS, " ", ""),
        ([f"{row[0]},{row[1]},  {row[2]}\t{row[3]} 20 40" for row in ROWS], "", 'The 5" lens\n'),
        (ROWS, ", ", "\ufeffTracks\nframe,id,left,top,w,h\n\n"),
        (ROWS, ",", "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"),
        (ROWS, ",", "0,1,2,3,4,5,6,7,8,9\n"),
        ([[str(float(n)).replace(".", ",") for n in row] for row in ROWS], ";", ""),
        ([[f"{n:.18e}" for n in row] for row in ROWS], " ", "# saved by numpy\n"),
        ([(row[0] - 1, *row[1:6]) for row in reversed(ROWS)], "\t", ""),
        ([(*row[:6], "", "", "", "") for row in ROWS] + ["4,,5,5,20,40", "5,1,,,,"], ",", ""),
        ([(*row[:6], 1, 4.0, 7.0, 0) for row in ROWS], ",", ""),
        ([(7, *row) for row in CORNERS], ",", ",x_min,y_min,x_max,y_max,frame_index,tracker_id\n"),
        (
            [(i, n, x + 9, y + 19, w, h) for n, i, x, y, w, h, *_ in ROWS],
            ";",
            "ID;Frame;cx;cy;w;h\n",
        ),
    ],
)
def test_trackers_dialects_give_the_same_boxes(boxes, rows, separator, head):
    def listed(found):
        assert found.weights.all()
        return sorted(zip(found.frames, found.tracks, found.corners.tolist(), strict=True))

    assert listed(boxes(rows, separator, head)) == listed(boxes(ROWS))


NAMED = "frame,id,x,y,w,h,conf,class_id,class_name\n"


@pytest.mark.parametrize(
    ("person", "other", "labels", "options"),
    [
        ("1,1,0.8", "1,3,0.8", "", {}),  # MOTChallenge's ground truth
        ("1,0,0.87", "1,1,0.87", "", {}),  # boxmot
        ("0,0,-1", "0,1,-1", "", {}),  # boxmot, with confidences cut to whole numbers
        ("0,0,-1", "1,1,-1", "", {}),
        ("0.9,0,5", "0.9,2,6", "", {}),  # boxmot, with the detection's index
        ("0.9,0,-1,-1", "0.9,2,-1,-1", "", {}),
        ("1,2,1.0", "1,1,1.0", "car\nPerson\n", {}),  # CVAT
        ("0.9,1,-1", "0.9,0,-1", "car\npedestrian\n", {}),
        ("1,2,1.0", "1,1,1.0", "car\nworker\n", {"person_classes": ["Worker"]}),
        ("1,2,0,0", "1,4,0,0", "", {"person_classes": ["1", "2"]}),  # VisDrone
        ("0.9,3,person", "0.9,0,car", "", {"head": NAMED}),
    ],
)
def test_people_are_told_from_other_classes(boxes, tmp_path, person, other, labels, options):
    (tmp_path / "labels.txt").write_text(labels)
    found = boxes([f"1,7,90,9,20,40,{person}", f"1,8,50,9,20,40,{other}"], **options)
    assert (found.tracks, found.others) == ([7], 1)
    assert found.weights[0] > 0


def test_ids_of_64_bits_stay_apart(boxes):
    ids = [11150031899836022785, 11150031899836022786]
    assert boxes([(1, id, 90, 9, 20, 40) for id in (*ids, 2**64 - 1)]).tracks == ids


def test_an_option_says_where_frames_count_from(boxes):
    rows = [(5, 1, 90, 9, 20, 40), (20, 1, 90, 9, 20, 40)]
    assert boxes(rows).frames.tolist() == [5, 20]
    assert boxes(rows, first_frame=0).frames.tolist() == [6, 21]
    with pytest.raises(ServiceError, match="line 1: the frame is '5'"):
        boxes(rows, first_frame=6)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no rows"),
        ([ROWS[0], (2, 1, 5)], "line 2"),
        ([(1, 1, "nan", 1, 20, 40)], "line 1"),
        (["1,1,oops,50,64,128", "2,1,104,51,64,128"], "line 1: the left is 'oops'"),
        ([ROWS[0], "#REF!,1,90,9,20,40"], "line 2: the frame is '#REF!'"),
        (["1,1,,50,64,128,0.9"], "line 1: the left is ''"),
        (["1,1,9.5,50,64,128", '1,2,"1,300.5",50,64,128'], "line 2.*thousands"),
        (['"1,200",2,300,50,64,128'], "line 1.*thousands"),
        ([*ROWS[:2], "3,1,1,300.5,11,20,40,0.9,-1,-1,-1"], "line 3.*more cells"),
        ([ROWS[0], '2,1,"104,51,64,128', ROWS[1]], "line 2"),
        (["1,1.11500E+19,90,9,20,40"], "line 1.*rounded"),
        (["id,frame,a,b,c,d", "1,1,90,9,20,40"], "header names only"),
        ([(n, 1, 9 * n, 5, 9 * n + 20, 45) for n in range(1, 9)], "corners"),
        ([(1, -1, 1, 1, 20, 40)], "detections"),
        ([(1, 1, 0.1, 0.1, 0.2, 0.4)], "in pixels"),
        (["1,1,90,9,20,40,0.9,2,-1", "1,2,9,9,20,40,0.9,7,-1"], "classes are 2, 7.*--person-class"),
    ],
)
def test_what_is_not_a_trackers_output_is_named(boxes, rows, cause):
    with pytest.raises(ServiceError, match=cause):
        boxes(rows)


def test_a_box_that_another_person_covers_is_passed_over(boxes):
    rows = [(1, 1, 1, 1, 20, 44), (1, 2, 5, 1, 20, 44), (2, 1, 1, 1, 20, 40)]
    assert [(c.track, c.frame) for c in choose(boxes(rows), (128, 64), 1)[0]] == [(2, 1), (1, 2)]


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 2, *[st.floats(-50, 200)] * 4), min_size=1))
def test_every_track_is_accounted_for_and_every_box_is_usable(rows):
    table = np.array(rows)
    frames, tracks = table[:, :2].astype(int).T
    found = Boxes(frames, tracks.tolist(), table[:, 2:], np.ones(len(rows)))
    choices, empty = choose(found, (128, 64), 3)
    assert sorted([*{choice.track for choice in choices}, *empty]) == sorted(set(tracks))
    for x1, y1, x2, y2 in (found.corners[c.row].clip(0, (128, 64) * 2) for c in choices):
        assert x2 - x1 >= 8
        assert y2 - y1 >= 24


def test_boxes_of_a_larger_recording_are_refused(recording, cut):
    larger = [(*row[:2], *(3 * number for number in row[2:6])) for row in ROWS]
    with pytest.raises(ServiceError, match="outside the 128×64 frames"):
        cut(recording, larger)
