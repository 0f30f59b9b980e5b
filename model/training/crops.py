"""A training set in memory, as uint8 at the network's input size."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model.datasets.samples import Sample
from model.runtime.pictures import read_crop
from model.runtime.resizing import to_pixels

SAMPLE_CROPS = 5  # of each person


@dataclass(frozen=True)
class Crops:
    pixels: Tensor  # (N, H, W, 3) uint8
    people: Tensor  # (N,) numbered from 0
    cameras: Tensor  # (N,) numbered from 0

    def __len__(self) -> int:
        return len(self.people)

    def sample(self, most_people: int | None = None) -> Tensor:
        """Rows of a few crops of each person, or of people from all over the set."""
        people = self.people.unique()
        people = people[:: -(-len(people) // (most_people or len(people)))]
        rows = [(self.people == person).nonzero()[:, 0] for person in people]
        return torch.cat([own[:: -(-len(own) // SAMPLE_CROPS)] for own in rows])


def load_crops(samples: list[Sample], height: int, width: int) -> Crops:
    pixels = np.empty((len(samples), height, width, 3), np.uint8)

    def load(row: int) -> None:
        pixels[row] = to_pixels(read_crop(samples[row].path), height, width)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(load, range(len(samples))))
    return Crops(
        torch.from_numpy(pixels),
        _numbered([s.person for s in samples]),
        _numbered([s.view for s in samples]),
    )


def _numbered(names: list[str]) -> Tensor:
    return torch.from_numpy(np.unique(names, return_inverse=True)[1])
