"""Pixels in, descriptors out: one Protocol, and what its CPU and CUDA forms share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from model.runtime.model_file import Manifest
from model.runtime.resizing import Pixels

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Outputs(NamedTuple):
    vectors: NDArray[np.float32]  # (B, ≤512), unit length
    stripes: NDArray[np.float32]  # (B, 8, C), each of unit length
    regions: NDArray[np.float32]  # (B, R, 5): x1, y1, x2, y2 in fractions of the crop, and weight

    @classmethod
    def of(cls, results: Sequence[NDArray[np.float32]], count: int) -> Self:
        """The first `count` rows of what a graph gave. An imported model has only vectors."""
        vectors, *rest = (part[:count] for part in results)
        absent = np.empty((count, 0, 0), np.float32)
        return cls(vectors, *(rest or (absent, absent)))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


class Embedder(Protocol):
    manifest: Manifest
    device: str
    precision: str
    batch_size: int  # the most that one call should be given, for speed and fairness
    streams: int  # how many such calls at once keep the hardware busy

    def embed(self, pixels: Pixels) -> Outputs:
        """`pixels` is (B, height, width, 3). No crop's result depends on the others."""


def session_options() -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.log_severity_level = 3  # errors; its warnings are advice to a graph's authors
    return options


def blank(manifest: Manifest, count: int) -> Pixels:
    return np.zeros((count, manifest.height, manifest.width, 3), np.uint8)


def padded(pixels: Pixels, size: int) -> Pixels:
    return np.concatenate([pixels, np.zeros((size - len(pixels), *pixels.shape[1:]), np.uint8)])


def in_batches(pixels: Pixels, size: int) -> list[Pixels]:
    return [pixels[at : at + size] for at in range(0, len(pixels), size)]
