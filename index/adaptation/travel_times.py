"""How long people take from one camera to another, learned with no labels and no map.

For each pair of cameras, the time gaps between crops that match closely are counted, and so are
those between all crops. Where a gap is more common among the matches, it is evidence that two crops
show one person. Compare Wang and others, "Spatial-Temporal Person Re-identification" (2019).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import softmax

from index.descriptors import Floats, Keys
from index.looks import Crowd
from index.scoring.verdict import Calibration, Judge, Verdict

_POSITIVE = 2e6 * 1.4 ** np.arange(36)  # microseconds: bins widen from 2 seconds to 3 days
EDGES = np.concatenate([-_POSITIVE[::-1], [0], _POSITIVE])
BINS = len(EDGES) + 1
ANCHORS = 3000  # crops whose matches are looked for
NEIGHBOURS = 16  # of each, that may be matches
RANDOM_PAIRS = 1_000_000
PRIOR_PAIRS = 2  # Each bin is taken to hold this many more of both kinds, so chance counts little.
WEIGHT, EVIDENCE = 0.04, (-2, 5)  # A score gains WEIGHT × the log ratio, clipped to this range.
SHARPNESS = 0.05  # of scores, over which a match's say in checking the query's time falls e-fold
LINK_PEOPLE, LINK_EVIDENCE = 8, 1.0  # A link needs this many matches with this much evidence.


class Link(NamedTuple):
    """People often go from one camera to the other, and the middle 80% take this many seconds."""

    source: str
    target: str
    matches: int
    shortest: float
    usual: float
    longest: float


@dataclass(frozen=True)
class TravelTimes:
    cameras: dict[str, int]
    log_ratios: Floats  # (cameras + 1, cameras + 1, BINS); the last camera is any unknown one
    links: list[Link]

    @classmethod
    def learn(
        cls,
        vectors: Floats,
        cameras: Sequence[str],
        times: Keys,
        crowd: Crowd,
        calibration: Calibration | None,
    ) -> Self:
        """From one crop of each of many tracks."""
        names, numbers = np.unique(np.array(cameras, str), return_inverse=True)
        shape, rng = (len(names) + 1, len(names) + 1, BINS), np.random.default_rng(0)

        def cells(first: Keys, second: Keys) -> tuple[Keys, Keys, Keys]:
            """Each pair counts both ways round."""
            a, b = np.append(first, second), np.append(second, first)
            return numbers[a], numbers[b], np.digitize(times[b] - times[a], EDGES)

        def counts(first: Keys, second: Keys) -> Floats:
            counted = np.bincount(
                np.ravel_multi_index(cells(first, second), shape), None, np.prod(shape)
            )
            return convolve1d(counted.reshape(shape).astype(np.float32), [0.25, 0.5, 0.25])

        first, second = _close_matches(vectors, Judge(crowd, calibration), rng)
        if not len(first):
            return cls({}, np.zeros((1, 1, BINS), np.float32), [])
        matched, random = (
            counts(first, second),
            counts(*rng.integers(len(times), size=(2, RANDOM_PAIRS))),
        )
        expected = random * matched.sum(2, keepdims=True) / random.sum(2, keepdims=True).clip(min=1)
        log_ratios = np.log((matched + PRIOR_PAIRS) / (expected + PRIOR_PAIRS)).clip(*EVIDENCE)
        telling = log_ratios[cells(first, second)][: len(first)] > LINK_EVIDENCE
        links = _links(names[numbers], times, first[telling], second[telling])
        return cls({str(name): n for n, name in enumerate(names)}, log_ratios, links)

    def bonuses(
        self, camera: str, time: int, cameras: Sequence[str | None], times: Keys, scores: Floats
    ) -> Floats:
        """What to add to the scores of crops, for a person who was seen at this camera and time.

        A wrong time would favour strangers. So it counts only as far as the crops that look most
        like the person bear it out.
        """
        numbers = [self.cameras.get(name or "", -1) for name in cameras]
        evidence = self.log_ratios[
            self.cameras.get(camera, -1), numbers, np.digitize(times - time, EDGES)
        ]
        if not (others := times != time).any():  # the query's own crop says nothing of its time
            return evidence * 0
        support = np.log(softmax(scores[others] / SHARPNESS) @ np.exp(evidence[others]))
        return np.asarray(WEIGHT * np.clip(support, 0, 1) * evidence, np.float32)


def _close_matches(vectors: Floats, judge: Judge, rng: np.random.Generator) -> tuple[Keys, Keys]:
    """Pairs of rows that surely show one person, each pair once."""
    pairs = [np.empty((0, 2), np.int64)]
    if judge.ready and len(vectors) > NEIGHBOURS:
        anchors = rng.permutation(len(vectors))[:ANCHORS]
        for block in np.array_split(anchors, -(-len(anchors) // 256)):
            cosines = vectors[block] @ vectors.T
            cosines[np.arange(len(block)), block] = -1
            nearest = np.argpartition(cosines, -NEIGHBOURS)[:, -NEIGHBOURS:]
            distances = 1 - np.take_along_axis(cosines, nearest, 1)
            rows, columns = np.nonzero(
                distances < judge.reach(vectors[block], Verdict.sure)[:, None]
            )
            pairs.append(np.transpose([block[rows], nearest[rows, columns]]))
    first, second = np.unique(np.sort(np.concatenate(pairs)), axis=0).T
    return first, second


def _links(cameras: np.ndarray, times: Keys, first: Keys, second: Keys) -> list[Link]:
    """One person who lingers at one end makes many pairs, so each end needs enough tracks."""
    pairs: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for pair in zip(first.tolist(), second.tolist(), strict=True):
        earlier, later = sorted(pair, key=times.__getitem__)
        if cameras[earlier] != cameras[later]:
            way = str(cameras[earlier]), str(cameras[later])
            pairs.setdefault(way, []).append((earlier, later))
    gaps = {
        way: [(times[later] - times[earlier]) / 1e6 for earlier, later in own]
        for way, own in pairs.items()
        if min(len(set(end)) for end in zip(*own, strict=True)) >= LINK_PEOPLE
    }
    return [
        Link(*way, len(seconds), *np.percentile(seconds, [10, 50, 90]).round(1).tolist())
        for way, seconds in sorted(gaps.items())
    ]
