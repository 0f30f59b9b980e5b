"""Links one camera's detections into tracks, and decides which crops to store and when."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import supervision as sv
from numpy.typing import NDArray
from trackers import CBIoUTracker

from model.detection.boxes import Detections
from service.sources.video.best_crops import BestCrops, Candidate
from service.sources.video.frames import Cutout, Frame, Size
from service.sources.video.options import Options
from service.sources.video.quality import clarity, steadiness

LEAST_SCORE = 0.1  # a weaker detection can't even continue a track
SURE_SCORE = 0.5  # a detection needs this to start a track, or to be stored
LOST_SECONDS = 1.0  # a track ends when its person has been unseen for this long
GOOD_SHARE = 0.6  # a live track's first crop is good with this much of the highest quality
PATIENCE_SECONDS = 1.0  # if none is that good for this long, the best so far is stored
REPORT_SECONDS = 120.0  # someone who stays is stored again, within the server's five minutes
USUAL_SECONDS = 2.0  # of a track's past, against which a box's height is judged
FULL_HEIGHT = 256  # pixels; a model sees no more detail in a taller crop


class Chosen(NamedTuple):
    track: int  # counted from 1
    cutout: Cutout


@dataclass
class _Track:
    crops: BestCrops
    allowance: int  # the crops that it may still store in this period
    since: float  # the start of this period, in seconds
    seen: float = 0.0
    heights: list[float] = field(default_factory=list)  # of its latest boxes
    first_offer: float | None = None
    early: Candidate | None = None  # stored ahead of the period's end
    announced: bool = False


class PersonTracker:
    """Takes one camera's frames in order. If `live`, each track stores a first crop at once."""

    def __init__(self, options: Options, live: bool = False) -> None:
        self._options, self._live = options, live
        self._tracker = CBIoUTracker(
            lost_track_buffer=round(30 * LOST_SECONDS),  # the library counts at 30 frames a second
            frame_rate=options.rate,
            track_activation_threshold=SURE_SCORE,
            high_conf_det_threshold=SURE_SCORE - 0.05,
            minimum_iou_threshold_unconfirmed_assoc=0.2,
            instant_first_frame_activation=False,
        )
        self._tracks: dict[int, _Track] = {}
        self._size: Size | None = None  # of the first frame, to which all boxes are scaled
        self.in_view: dict[int, NDArray[np.float64]] = {}  # the last frame's boxes, by track

    def update(self, frame: Frame, found: Detections, measured_on: Size) -> list[Chosen]:
        """Returns the crops that are now to be stored. `measured_on` is the boxes' frame size."""
        size = self._size = self._size or frame.size
        boxes = found.boxes * np.tile(np.divide(size, measured_on), 2)
        given = sv.Detections(boxes, confidence=found.scores)
        tracked = self._tracker.update(given, timestamp=frame.seconds)
        numbers = np.asarray(tracked.tracker_id) + 1  # 0 is now a box that is in no track
        boxes, scores = np.asarray(tracked.xyxy, float), np.asarray(tracked.confidence)
        # Someone whom the detector has just lost is most likely behind another person.
        expected = self._tracker.tracked_objects
        lost = expected.xyxy[~np.isin(np.asarray(expected.tracker_id) + 1, numbers)]

        chosen, self.in_view = [], {}
        for row in np.flatnonzero(numbers):
            number = int(numbers[row])
            self.in_view[number] = boxes[row]
            others = ((numbers > 0) | (scores >= SURE_SCORE)) & (np.arange(len(boxes)) != row)
            clear = clarity(boxes[row], np.vstack([boxes[others], lost]), size)
            if self._offer(number, frame, size, float(scores[row]), clear) >= GOOD_SHARE:
                chosen += self._announce(number)
        return chosen + self._due(frame.seconds)

    def finish(self) -> list[Chosen]:
        """Ends every track, and returns the crops that they still held."""
        chosen = [each for number in self._tracks for each in self._close_period(number)]
        self._tracks.clear()
        return chosen

    def _offer(self, number: int, frame: Frame, size: Size, score: float, clear: float) -> float:
        """Shows a track its box in this frame. Returns how good that is, or 0 if it is no use."""
        if number not in self._tracks:
            count = self._options.per_track
            self._tracks[number] = _Track(BestCrops(count), count, frame.seconds)
        track, box = self._tracks[number], self.in_view[number]
        track.seen = frame.seconds
        track.heights = [
            *track.heights[-round(USUAL_SECONDS * self._options.rate) :],
            box[3] - box[1],
        ]
        height = track.heights[-1] * frame.size[1] / size[1]
        if score < SURE_SCORE or height < self._options.min_height:
            return 0
        share = score * clear * steadiness(track.heights)
        detail = math.sqrt(min(height, FULL_HEIGHT))
        track.crops.offer(share * detail, frame.seconds, partial(frame.cut, box, size))
        if track.first_offer is None:
            track.first_offer = frame.seconds
        return share

    def _due(self, now: float) -> list[Chosen]:
        chosen = []
        for number, track in list(self._tracks.items()):
            if now - track.seen > LOST_SECONDS:
                chosen += self._close_period(number)
                del self._tracks[number]
            elif now - track.since >= REPORT_SECONDS and track.first_offer is not None:
                chosen += self._close_period(number)
                self._tracks[number] = _Track(BestCrops(1), 1, now, track.seen, announced=True)
            elif track.first_offer is not None and now - track.first_offer >= PATIENCE_SECONDS:
                chosen += self._announce(number)
        return chosen

    def _announce(self, number: int) -> list[Chosen]:
        track = self._tracks[number]
        if not self._live or track.announced:
            return []
        (track.early,) = track.crops.pick(1)
        track.announced, track.allowance = True, track.allowance - 1
        return [Chosen(number, track.early.cutout)]

    def _close_period(self, number: int) -> list[Chosen]:
        track = self._tracks[number]
        picked = track.crops.pick(track.allowance, track.early)
        return [Chosen(number, candidate.cutout) for candidate in picked]
