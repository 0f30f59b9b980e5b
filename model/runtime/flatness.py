"""Telling pictures that show nothing, such as a black frame, a wall or a covered lens."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from model.runtime.resizing import Pixels

ROWS, COLUMNS = 16, 8  # Averaging to so few cells takes out a sensor's noise.
LEAST_CONTRAST = 1.5  # in levels of 255

_Y, _X = np.mgrid[-1 : 1 : ROWS * 1j, -1 : 1 : COLUMNS * 1j].reshape(2, -1)
_SHADING = np.linalg.qr(np.transpose([_X**0, _X, _Y, _X * _Y, _X**2, _Y**2]))[0]


def contrasts(pixels: Pixels) -> NDArray[np.float64]:
    """How much each of (B, H, W, 3) crops varies, beyond a smooth change of light across it."""
    small = [Image.fromarray(crop).resize((COLUMNS, ROWS), Image.Resampling.BOX) for crop in pixels]
    cells = np.array(small, np.float64).reshape(len(pixels), ROWS * COLUMNS, 3)
    return (cells - _SHADING @ (_SHADING.T @ cells)).std(axis=1).max(axis=1)


def are_flat(pixels: Pixels) -> NDArray[np.bool_]:
    return contrasts(pixels) < LEAST_CONTRAST
