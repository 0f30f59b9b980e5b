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

    def sample(self, most_people: int) -> Tensor:
        """Rows of a few crops each of people from all over the set."""
        people = self.people.unique()
        return few_of_each(self.people, people[:: -(-len(people) // most_people)], SAMPLE_CROPS)


def few_of_each(groups: Tensor, wanted: Tensor, most: int) -> Tensor:
    """Up to `most` rows of each wanted group, from its first to its last."""
    rows = [(groups == group).nonzero()[:, 0] for group in wanted]
    return torch.cat([own[:: -(-len(own) // most)] for own in rows])


def views_of(samples: list[Sample], per_camera: bool) -> tuple[Tensor, Tensor]:
    """A number for each crop's view, and the person of each view.

    A view is a person on one camera or, without `per_camera`, on all of them.
    """
    cameras = [(sample.camera or "") if per_camera else "" for sample in samples]
    pairs = torch.stack([_numbered([s.person for s in samples]), _numbered(cameras)], 1)
    known, views = pairs.unique(dim=0, return_inverse=True)
    return views, known[:, 0]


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
