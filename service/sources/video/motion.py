"""Tells whether anything has moved, so that the detector can rest while nothing does."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from service.sources.video.frames import Pixels

CELL = 4  # pixels a side; their mean has little of a sensor's noise
LEAST_CHANGE = 12  # of 255, in any colour
LEAST_CELLS = 3  # the smallest person that a detector finds covers about eight


class MotionGate:
    """Compares each frame with the last that it let through, so that slow changes add up."""

    def __init__(self) -> None:
        self._reference: NDArray[np.int16] | None = None

    def lets_through(self, pixels: Pixels) -> bool:
        """`pixels` is the frame at the size at which the detector sees it."""
        cells = np.asarray(Image.fromarray(pixels).reduce(CELL), np.int16)
        if self._reference is not None and self._reference.shape == cells.shape:
            changed = (np.abs(cells - self._reference) > LEAST_CHANGE).any(axis=2)
            if changed.sum() < LEAST_CELLS:
                return False
        self._reference = cells
        return True
