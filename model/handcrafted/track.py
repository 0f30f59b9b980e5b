"""One vector for a track: HOG3D, with colour histograms and LBP averaged over its frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import local_binary_pattern

from model.handcrafted.hog3d import hog3d

SIZE = (48, 128)
BANDS, BINS = 16, 16
PATTERNS = 10  # the uniform ones of 8 neighbours, whatever their rotation, and one for the rest


def describe_track(crops: Sequence[Image.Image]) -> NDArray[np.float32]:
    """1,200 numbers of motion and shape, then 1,696 of colour and texture, each of length 1."""
    frames = [crop.resize(SIZE, Image.Resampling.BILINEAR) for crop in crops]
    motion = hog3d(np.stack([np.asarray(frame.convert("L")) / 255 for frame in frames])).ravel()
    looks = np.sqrt(np.mean([_histograms(frame) for frame in frames], axis=0))
    parts = [part / max(float(np.linalg.norm(part)), 1e-12) for part in (motion, looks)]
    return np.concatenate(parts, dtype=np.float32)


def _histograms(frame: Image.Image) -> NDArray[np.int64]:
    """For each horizontal band, of each channel of HSV and YCbCr, and of LBP."""
    channels = np.dstack([np.asarray(frame.convert(mode)) for mode in ("HSV", "YCbCr")]) // (
        256 // BINS
    )
    patterns = local_binary_pattern(np.asarray(frame.convert("L")), 8, 1, "uniform").astype(int)
    codes = np.dstack([channels, patterns]) + BINS * np.arange(7)
    width = 6 * BINS + PATTERNS
    return np.concatenate([np.bincount(b.ravel(), minlength=width) for b in np.split(codes, BANDS)])
