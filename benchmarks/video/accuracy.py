"""What is stored of a sequence in MOTChallenge's layout, set against its true tracks."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from trackers.eval.box import box_iou
from trackers.eval.hota import compute_hota_metrics
from trackers.eval.identity import compute_identity_metrics

from model.detection.detector import Detector
from service.client.http import Client
from service.sources.sending import Crop, send
from service.sources.video.detected import detected_crops, examine
from service.sources.video.options import Options
from service.sources.video.recording import Recording
from service.sources.video.tracking import PersonTracker

RATES = {"PETS09-S2L1": 7, "KITTI-17": 10}  # frames a second
START = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
LEAST_IOU = 0.5


class Stored(NamedTuple):
    id: str | None
    track: str
    person: int | None


class Truth:
    def __init__(self, sequence: Path) -> None:
        rows = np.loadtxt(sequence / "gt/gt.txt", delimiter=",")
        self._rows = rows[rows[:, 6] > 0]  # the others are marked to be ignored

    def in_frame(self, number: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        rows = self._rows[self._rows[:, 0] == number]
        return rows[:, 1].astype(int), np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]) - 1

    def person_at(self, number: int, box: Any) -> int | None:
        people, boxes = self.in_frame(number)
        overlaps = box_iou(boxes, np.array([box], float), "xyxy").ravel()
        return int(people[overlaps.argmax()]) if overlaps.max(initial=0) >= LEAST_IOU else None

    def seen_with(self, person: int) -> set[int]:
        frames = self._rows[self._rows[:, 1] == person, 0]
        return set(self._rows[np.isin(self._rows[:, 0], frames), 1].astype(int).tolist())

    def in_view_for(self, frames: int) -> set[int]:
        counts = Counter(self._rows[:, 1].astype(int).tolist())
        return {person for person, count in counts.items() if count >= frames}


def measure(sequence: Path, detector: Detector, client: Client) -> dict[str, Any]:
    truth, fps = Truth(sequence), RATES[sequence.name]
    recording = Recording(sequence / "img1", sequence.name, START, fps)
    crops = [c for c in detected_crops(recording, detector, Options()) if isinstance(c, Crop)]
    stored = []
    for crop, result in zip(crops, send(client, crops), strict=True):
        person = truth.person_at(crop.item["metadata"]["frame"], crop.item["frame_box"])
        stored.append(Stored(result.id, crop.item["track_id"], person))
    people, shown = truth.in_view_for(fps), _people_of_tracks(stored)
    return {
        "people": len(people),
        "crops": len(stored),
        "tracks": len(shown),
        "people_stored": len(people & {crop.person for crop in stored}) / len(people),
        "crops_of_a_person": np.mean([crop.person is not None for crop in stored]),
        "tracks_for_each_person": len(shown) / len(people),
        "tracks_with_crops_of_two_people": sum(len(each) > 1 for each in shown.values()),
        **_tracking(recording, detector, truth),
        "search": _search(stored, recording.camera, client, None),
        # Someone who leaves and comes back gets a new id in the truth, which is wrong above.
        "search_among_known_others": _search(stored, recording.camera, client, truth.seen_with),
    }


def _people_of_tracks(stored: list[Stored]) -> dict[str, set[int]]:
    shown = defaultdict[str, set[int]](set)
    for crop in stored:
        shown[crop.track] |= set() if crop.person is None else {crop.person}
    return shown


def _tracking(recording: Recording, detector: Detector, truth: Truth) -> dict[str, float]:
    """Scores every tracked box, stored or not, in the frames that are looked at."""
    tracker, true_ids, ids, overlaps = PersonTracker(Options()), [], [], []
    for examined in examine(recording.frames(Options.rate), detector):
        tracker.update(*examined)
        people, boxes = truth.in_frame(examined.frame.number)
        true_ids.append(people)
        ids.append(np.array(list(tracker.in_view), int))
        overlaps.append(box_iou(boxes, np.reshape([*tracker.in_view.values()], (-1, 4)), "xyxy"))
    return {
        "hota": compute_hota_metrics(true_ids, ids, overlaps)["HOTA"],
        "idf1": compute_identity_metrics(true_ids, ids, overlaps)["IDF1"],
    }


def _search(
    stored: list[Stored], camera: str, client: Client, rivals: Callable[[int], set[int]] | None
) -> dict[str, float]:
    """Queries with each crop whose person has another track, and ranks all but its own track.

    With `rivals`, the only wrong tracks that count are those of the people whom it names.
    """
    shown, places, by_chance = _people_of_tracks(stored), [], []
    for id, own, person in stored:
        wanted = {track for track, people in shown.items() if person in people} - {own}
        if person is None or not wanted:
            continue
        known = rivals(person) if rivals else None
        counted = wanted | {t for t, people in shown.items() if known is None or people & known}
        counted.discard(own)
        reply = client.query([], gallery_id=id, camera=camera, group_by="track", top_k=100)
        ranked = [match["track_id"] for match in reply["matches"] if match["track_id"] in counted]
        places.append([ranked.index(t) + 1 if t in ranked else np.inf for t in wanted])
        by_chance.append(len(wanted) / len(counted))
    if not places:
        return {"queries": 0}
    return {
        "queries": len(places),
        "first_is_the_person": float(np.mean([min(each) == 1 for each in places])),
        "first_by_chance": float(np.mean(by_chance)),
        "other_tracks_in_first_5": float(np.mean([np.mean(np.less(each, 6)) for each in places])),
    }
