"""A training set in memory, as uint8 at the network's input size."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model.datasets.samples import Sample
from model.runtime.pictures import read_pixels

MIN_HELD_OUT = 5  # with fewer people, a validation figure is noise
MAX_HELD_OUT = 100


@dataclass(frozen=True)
class Crops:
    pixels: Tensor  # (N, H, W, 3) uint8
    people: Tensor  # (N,) numbered from 0
    cameras: Tensor  # (N,) numbered from 0

    def __len__(self) -> int:
        return len(self.people)


def hold_out(samples: list[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """Split by person into training and validation. Every seed gets the same split."""
    people = sorted({s.person for s in samples}, key=lambda p: hashlib.sha256(p.encode()).digest())
    count = min(round(share * len(people)), MAX_HELD_OUT)
    held = set(people[:count] if count >= MIN_HELD_OUT else [])
    return [s for s in samples if s.person not in held], [s for s in samples if s.person in held]


def load_crops(samples: list[Sample], height: int, width: int) -> Crops:
    pixels = np.empty((len(samples), height, width, 3), np.uint8)

    def load(row: int) -> None:
        pixels[row] = read_pixels(samples[row].path, height, width)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(load, range(len(samples))))
    return Crops(
        torch.from_numpy(pixels),
        _numbered([s.person for s in samples]),
        _numbered([s.view for s in samples]),
    )


def _numbered(names: list[str]) -> Tensor:
    return torch.from_numpy(np.unique(names, return_inverse=True)[1])
