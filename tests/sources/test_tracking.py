"""From frames to the crops that are stored, with a tiny detector."""

import shutil
import tracemalloc
from datetime import timedelta

import numpy as np
import pytest

from model.detection.boxes import Detections
from model.detection.detector import Detector
from service.sources.video.detected import detected_crops
from service.sources.video.frames import Frame
from service.sources.video.motion import MotionGate
from service.sources.video.options import Options
from service.sources.video.recording import Recording
from service.sources.video.tracking import PersonTracker
from tests import detectors
from tests.videos import GREEN, RED, SIZE, START, boxes, colour_of, joined, scene, write_video

BLANK = np.zeros((SIZE[1], SIZE[0], 3), np.uint8)


@pytest.fixture
def detector(tmp_path):
    return Detector(detectors.detector(tmp_path / "d.onnx"), "cpu")


def crops_of(path, detector):
    return list(detected_crops(Recording(path, "door", START), detector, Options()))


def follow(people, seconds, live=False, **options):
    """Returns each stored crop's track and frame, and when it was given up.

    `people` gives the rows of box and score at each step, and there are six steps in a second.
    """
    tracker, stored = PersonTracker(Options(**options), live), []
    for step in range(round(6 * seconds)):
        rows = np.array(people(step), float).reshape(-1, 5)
        frame = Frame(step, step / 6, START + timedelta(seconds=step / 6), SIZE, lambda _: BLANK)
        chosen = tracker.update(frame, Detections(rows[:, :4], rows[:, 4]), SIZE)
        stored += [(track, cutout.frame, step) for track, cutout in chosen]
    return stored + [(track, cutout.frame, None) for track, cutout in tracker.finish()]


def walker(step, score=0.9, left=10):
    return [left + 8 * step, 50, left + 40 + 8 * step, 150, score]


def test_each_walker_is_one_track_through_a_change_of_size(tmp_path, detector):
    small = write_video(tmp_path / "a.ts", range(1, 46))
    large = write_video(tmp_path / "b.ts", range(46, 91), size=(640, 480), first=45)
    crops = crops_of(joined(tmp_path / "v.ts", small, large), detector)
    assert len(crops) == 8
    assert len({(crop.item["track_id"], colour_of(crop.picture)) for crop in crops}) == 2
    assert {colour_of(crop.picture) for crop in crops} == {RED, GREEN}
    for crop in crops:
        number = crop.item["metadata"]["frame"]
        box = np.divide(crop.item["frame_box"], 1 if number < 46 else 2)
        np.testing.assert_allclose(box, boxes(number)[colour_of(crop.picture)], atol=3)


def test_a_second_run_gives_the_same_crops_and_another_file_other_tracks(tmp_path, detector):
    first = crops_of(write_video(tmp_path / "a.mp4"), detector)
    shutil.copy(tmp_path / "a.mp4", tmp_path / "copy.mp4")
    other = crops_of(write_video(tmp_path / "b.mp4", range(20, 80)), detector)
    assert crops_of(tmp_path / "a.mp4", detector) == first

    def ids(crops):
        return {crop.item["track_id"] for crop in crops}

    assert ids(crops_of(tmp_path / "copy.mp4", detector)) == ids(first)
    assert len(ids(first) | ids(other)) == 4


def test_the_detector_rests_while_nothing_moves_and_tracks_go_on(tmp_path, detector, monkeypatch):
    seen, detect = [], detector.detect
    monkeypatch.setattr(detector, "detect", lambda f, least: seen.extend(f) or detect(f, least))
    video = write_video(tmp_path / "v.mp4", [*range(1, 16), *[16] * 90, *range(17, 32)])
    assert len({crop.item["track_id"] for crop in crops_of(video, detector)}) == 2
    assert len(seen) <= 8


def test_noise_is_not_motion_but_a_small_or_slow_change_is():
    gate, random = MotionGate(), np.random.default_rng(0)
    still = np.asarray(scene(1), float)

    def moved(pixels):
        noisy = pixels + random.normal(0, 5, pixels.shape)
        return gate.lets_through(noisy.clip(0, 255).astype(np.uint8))

    assert [moved(still) for _ in range(3)] == [True, False, False]
    still[110:130, 200:208] -= 30
    assert moved(still)
    assert [moved(still + level) for level in (2, 4, 14)] == [False, False, True]


def test_a_clear_sure_view_is_chosen_over_a_covered_or_doubtful_one():
    def people(step):
        covering = [walker(step, 0.8, left=25)] if step < 12 else []
        return [walker(step, 0.7 if step == 20 else 0.55 if step >= 12 else 0.95), *covering]

    assert [frame for track, frame, _ in follow(people, 4, per_track=1) if track == 1] == [20]


def test_a_box_that_takes_in_someone_else_or_is_cut_by_the_edge_is_not_chosen():
    def people(step):
        x1, y1, x2, y2, score = walker(step, 0.7 if step == 6 else 0.6, left=-16)
        return [
            [max(x1, 0), y1 - 30 * (step == 12), x2, y2, 0.9 if step < 3 or step == 12 else score]
        ]

    assert [frame for _, frame, _ in follow(people, 4, per_track=1)] == [6]


@pytest.mark.parametrize(
    "people",
    [
        lambda step: [walker(step)] if step == 3 else [],
        lambda step: [walker(step, score=0.4)],
        lambda step: [[10 + step, 50, 30 + step, 95, 0.9]],
    ],
)
def test_a_flicker_a_doubt_and_a_speck_are_not_stored(people):
    assert follow(people, 3) == []


@pytest.mark.parametrize(("score", "step"), [(0.9, 1), (0.51, 7)])
def test_live_a_good_crop_goes_at_once_and_a_poor_one_after_a_second(score, step):
    stored = follow(lambda step: [walker(step, score)] * (step < 24), 6, live=True)
    assert [when for *_, when in stored] == [step, 30, 30, 30][: len(stored)]
    assert len({frame for _, frame, _ in stored}) == len(stored) >= 3


def test_someone_who_stays_is_stored_every_two_minutes_in_bounded_memory():
    follow(lambda _: [walker(0)], 1)
    tracemalloc.start()
    stored = follow(lambda _: [walker(0)], 125)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(track, when) for track, _, when in stored] == [(1, 721), (1, None)]
    assert peak < 40 * 40 * 100 * 3
