"""Resize filters. A model gives its makers' results only behind the filter that they used."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from model.runtime.resize_filter import ResizeFilter

Pixels = NDArray[np.uint8]
RESIZE: ResizeFilter = "bicubic"  # of the models that Passerby trains


def to_pixels(image: Image.Image, height: int, width: int, resize: ResizeFilter = RESIZE) -> Pixels:
    """(height, width, 3) RGB. The model's graph does the normalising."""
    if not resize.startswith("opencv"):
        return np.asarray(image.resize((width, height), Image.Resampling[resize.upper()]))
    cubic = resize == "opencv-cubic"
    planes = np.asarray(image, np.float32).transpose(2, 0, 1)
    resized = _weights(image.height, height, cubic) @ planes @ _weights(image.width, width, cubic).T
    return resized.transpose(1, 2, 0).round().clip(0, 255).astype(np.uint8)


def _weights(source: int, target: int, cubic: bool) -> NDArray[np.float32]:
    """(target, source), as cv2.resize samples: unlike Pillow, it doesn't smooth when it shrinks."""
    centres = (np.arange(target)[:, None] + 0.5) * source / target - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    d = np.abs(taps - centres)
    if cubic:  # Keys's kernel with a = −0.75
        shares = np.where(d <= 1, (1.25 * d - 2.25) * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2)
    else:
        shares = np.maximum(1 - d, 0)
    weights = np.zeros((target, source), np.float32)
    np.add.at(weights, (np.arange(target)[:, None], taps.clip(0, source - 1)), shares)
    return weights
