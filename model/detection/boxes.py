"""Boxes around people, and the geometry that detection and the choice of crops share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Corners = NDArray[np.float64]  # (N, 4): x1, y1, x2, y2 in pixels


class Detections(NamedTuple):
    """The people in one frame."""

    boxes: Corners
    scores: NDArray[np.float64]  # (N,), from 0 to 1


def areas(boxes: Corners) -> NDArray[np.float64]:
    return (boxes[:, 2:] - boxes[:, :2]).clip(min=0).prod(axis=1)


def intersections(boxes: Corners, others: Corners) -> NDArray[np.float64]:
    """Returns the area that each of N boxes shares with each of M others, as (N, M)."""
    starts = np.maximum(boxes[:, None, :2], others[:, :2])
    ends = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return (ends - starts).clip(min=0).prod(axis=2)


def covered(boxes: Corners) -> NDArray[np.float64]:
    """Returns the largest share of each box that one of the others overlaps."""
    shared = intersections(boxes, boxes)
    np.fill_diagonal(shared, 0)
    return shared.max(axis=1, initial=0) / areas(boxes).clip(min=1)


def suppress_overlaps(found: Detections, most_overlap: float) -> Detections:
    """Non-maximum suppression keeps the best of boxes whose IoU is over `most_overlap`."""
    sizes, kept = areas(found.boxes), []
    rest = np.argsort(-found.scores, kind="stable")
    while len(rest):
        best, rest = rest[0], rest[1:]
        kept.append(best)
        (shared,) = intersections(found.boxes[best, None], found.boxes[rest])
        rest = rest[shared <= most_overlap * (sizes[best] + sizes[rest] - shared)]
    return Detections(found.boxes[kept], found.scores[kept])
