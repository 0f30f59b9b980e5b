"""Made-up people: one person's upper half on another's legs.

A few hundred people can be told apart by a shirt alone. Someone with the same shirt and other
trousers, in the same batch, makes the network look at both.
"""

import torch
from torch import Tensor

WAIST = (0.47, 0.6)  # as shares of a crop's height, from the top
UPPER_SHARE = 0.55  # of a spliced crop's identity


def splice(upper: Tensor, lower: Tensor) -> Tensor:
    """Join two batches of (B, H, W, 3) crops, each pair at a waist of its own."""
    count, height = upper.shape[:2]
    waists = torch.empty(count, 1, 1, 1, device=upper.device).uniform_(*WAIST) * height
    above = torch.arange(height, device=upper.device)[:, None, None] < waists
    return torch.where(above, upper, lower)
