"""Rates how well a tracked box shows one whole person, from 0 to 1."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from model.detection.boxes import Corners, areas, intersections
from service.sources.video.frames import Size

EDGE = 0.005  # a box this near to the frame's edge, as a share of its size, may be cut off
AT_A_SIDE, AT_TOP_OR_BOTTOM = 0.3, 0.7  # half of a person may be beyond a side


def clarity(box: Corners, others: Corners, size: Size) -> float:
    """Is lower for a box (4,) that other people's boxes (N, 4) overlap, or that is at an edge."""
    hidden = intersections(box[None], others).max(initial=0) / max(areas(box[None])[0], 1)
    shares = box / np.tile(size, 2)
    left, top, right, bottom = (shares < EDGE) | (shares > 1 - EDGE)
    whole = AT_A_SIDE if left or right else AT_TOP_OR_BOTTOM if top or bottom else 1
    return float(whole * (1 - 0.9 * hidden))


def steadiness(heights: Sequence[float]) -> float:
    """Is lower when the last of a track's heights is unlike those before it.

    A box that is suddenly taller has mostly taken in a second person, and a shorter one has lost
    part of its own.
    """
    usual = median(heights)
    return (min(usual, heights[-1]) / max(usual, heights[-1], 1)) ** 3
