"""Descriptors as they are stored: little-endian fp16."""

from collections.abc import Sequence

import numpy as np

from index.descriptors import Floats

HALF = np.dtype("<f2")


def pack(arrays: Floats) -> list[bytes]:
    return [array.tobytes() for array in arrays.astype(HALF)]


def unpack(blobs: Sequence[bytes], *shape: int) -> Floats:
    return np.frombuffer(b"".join(blobs), HALF).astype(np.float32).reshape(len(blobs), *shape)
