"""How often a verdict finds people who are in the gallery, and those who aren't."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from index.descriptors import Floats, Keys
from index.looks import Looks
from index.scoring.verdict import Calibration, Judge, Verdict


class Judged(NamedTuple):
    """A query's best verdict for its person on another camera, or for anyone if they are absent."""

    present: bool
    verdict: int


class Rates(NamedTuple):
    """In percent of the queries, for a verdict or a better one."""

    false: float  # of those for someone who is absent
    found: float  # of those for someone who is there


def rates(queries: Sequence[Judged]) -> dict[str, Rates]:
    """By verdict. It is empty unless there are queries of both kinds."""
    absent, present = (np.array([q.verdict for q in queries if q.present == p]) for p in (0, 1))
    return {
        least.name: Rates(*(100 * float(np.mean(kind >= least)) for kind in (absent, present)))
        for least in (Verdict.sure, Verdict.possible)
        if len(absent) and len(present)
    }


def held_out_verdicts(
    raw: Floats,
    vectors: Floats,
    people: Keys,
    views: Keys,
    queries: Keys,
    calibration: Calibration | None,
) -> list[Judged]:
    """Leave each half of the people out of the gallery in turn, and judge the rows `queries`."""
    judged, halves = [], np.unique(people, return_inverse=True)[1] % 2
    for half in (0, 1):
        rows = np.flatnonzero(halves == half)
        stranger = calibration.stranger if calibration else None
        looks = Looks.of(raw[rows], vectors[rows], [None] * len(rows), stranger)
        if not (judge := Judge(looks.crowd(), calibration)).ready:
            return []
        for query in queries.tolist():
            present = halves[query] == half
            true = (people[rows] == people[query]) & (views[rows] != views[query])
            verdicts = judge.verdicts(vectors[query], vectors[rows[true] if present else rows])
            judged.append(Judged(present, int(verdicts.max())))
    return judged
