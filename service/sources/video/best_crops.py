"""Keeps the few best crops of one track as its frames go by, in bounded memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from model.detection.boxes import areas, intersections
from service.sources.video.frames import Cutout

FIRST_SPAN = 0.25  # seconds
POOR = 0.4  # a crop under this share of its track's best quality is not stored
SAME_PLACE = 0.8  # the IoU above which two crops show one pose


class Candidate(NamedTuple):
    quality: float
    seconds: float
    cutout: Cutout


class BestCrops:
    """Holds the best crop of each span of time. Spans double in length as the track grows."""

    def __init__(self, count: int) -> None:
        self._count, self._span = count, FIRST_SPAN
        self._best: dict[int, Candidate] = {}
        self._origin: float | None = None

    def offer(self, quality: float, seconds: float, cut: Callable[[], Cutout]) -> None:
        """Calls `cut` only if the crop is worth keeping, as cutting converts the whole frame."""
        self._origin = seconds if self._origin is None else self._origin
        span = int((seconds - self._origin) / self._span)
        if span in self._best and self._best[span].quality >= quality:
            return
        self._best[span] = Candidate(quality, seconds, cut())
        while len(self._best) > 3 * self._count:
            ranked = sorted(self._best.items(), key=lambda entry: entry[1].quality)
            self._best = {span // 2: candidate for span, candidate in ranked}
            self._span *= 2

    def pick(self, count: int, stored: Candidate | None = None) -> list[Candidate]:
        """Returns the best of each of `count` parts of the track, in order of time.

        It leaves out any that is poor, or is in the place of a better one or of the one `stored`.
        """
        held = sorted(self._best.values(), key=lambda candidate: candidate.seconds)
        if not (held and count):
            return []
        parts = np.array_split(np.arange(len(held)), min(count, len(held)))
        bests = [max((held[i] for i in part), key=lambda c: c.quality) for part in parts]
        bests.sort(key=lambda candidate: -candidate.quality)
        picked = [stored] if stored else []
        for candidate in bests:
            is_new = not any(_same_place(candidate, other) for other in picked)
            if is_new and candidate.quality >= POOR * bests[0].quality:
                picked.append(candidate)
        return sorted(picked[bool(stored) :], key=lambda candidate: candidate.seconds)


def _same_place(one: Candidate, other: Candidate) -> bool:
    boxes = np.array([one.cutout.box, other.cutout.box], float)
    shared = intersections(boxes[:1], boxes[1:]).item()
    return bool(shared > SAME_PLACE * (areas(boxes).sum() - shared))
