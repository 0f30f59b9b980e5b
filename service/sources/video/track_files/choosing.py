"""Chooses the few boxes of each track that are worth storing."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.detection.boxes import Corners, areas, covered
from service.domain.errors import ServiceError
from service.sources.video.frames import Size
from service.sources.video.track_files.boxes import Boxes

SMALLEST = (8, 24)  # width and height in pixels, of what is inside the frame
MOST_IN_A_FRAME = 2000
SPARES = 30


class Choice(NamedTuple):
    frame: int
    track: int
    row: int
    spares: list[int]  # the rows that follow it, to be used if its frame turns out to be damaged


def check_fit(boxes: Boxes, size: Size) -> None:
    if np.median(_shown(boxes.corners, size)) < 0.5:
        raise ServiceError(
            "most boxes lie mostly outside the {}×{} frames: ".format(*size)
            + "were they tracked at another size, or in another recording?"
        )


def choose(boxes: Boxes, size: Size, per_track: int) -> tuple[list[Choice], list[int]]:
    """Returns the best box in each of `per_track` parts of each track, and the tracks with none.

    A good box is large, sure, inside the frame and clear of other people's.
    """
    inside = boxes.corners.clip(0, size * 2)
    sides = inside[:, 2:] - inside[:, :2]
    clear = 1.01 - _covered_in_frame(boxes.frames, inside)
    quality = boxes.weights * _shown(boxes.corners, size) ** 2 * clear
    usable = (sides >= SMALLEST).all(axis=1) & (quality > 0)
    quality *= np.sqrt(sides[:, 1].clip(min=0))

    rows_of = defaultdict(list)
    for row in np.argsort(boxes.frames, kind="stable").tolist():
        rows_of[boxes.tracks[row]].extend([row] if usable[row] else [])
    choices = []
    for track, rows in rows_of.items():
        for part in np.array_split(rows, min(per_track, len(rows))) if rows else ():
            best, *spares = part[quality[part].argmax() :][: 1 + SPARES].tolist()
            if quality[best] >= quality[rows].max() / 4:  # a poor part gives no crop
                choices.append(Choice(int(boxes.frames[best]), track, best, spares))
    return sorted(choices), [track for track, rows in rows_of.items() if not rows]


def _shown(corners: Corners, size: Size) -> NDArray[np.float64]:
    return areas(corners.clip(0, size * 2)) / areas(corners).clip(min=1)


def _covered_in_frame(frames: NDArray[np.int64], corners: Corners) -> NDArray[np.float64]:
    shares, order = np.zeros(len(frames)), np.argsort(frames)
    for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
        if len(rows) > MOST_IN_A_FRAME:
            raise ServiceError(f"a frame has over {MOST_IN_A_FRAME:,} boxes, which is the limit")
        shares[rows] = covered(corners[rows])
    return shares
