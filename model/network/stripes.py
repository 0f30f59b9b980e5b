"""The stripe branch, and DMLI (Luo and others, "AlignedReID++", 2019) to compare its output."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.architecture import STRIPES
from model.network.boxes import bin_weights


class StripeBranch(nn.Module):
    bands: Tensor

    def __init__(self, rows: int, source: int, channels: int) -> None:
        super().__init__()
        bands = bin_weights(torch.tensor(0.0), torch.tensor(1.0), STRIPES, rows)
        self.register_buffer("bands", bands.T.contiguous(), persistent=False)
        self.reduce = nn.Sequential(
            nn.BatchNorm1d(source),
            nn.Conv1d(source, channels, 1, bias=False),
            nn.BatchNorm1d(channels, affine=False),
        )

    def forward(self, rows: Tensor) -> Tensor:
        """The feature map's rows (B, C, H) → (B, 8, channels), from head to foot."""
        return self.reduce(rows @ self.bands).transpose(1, 2)


def aligned_distance(a: Tensor, b: Tensor) -> Tensor:
    """DMLI between (..., S, C) stripes: the cheapest path, right or down, through their costs."""
    cosines = F.normalize(a, dim=-1) @ F.normalize(b, dim=-1).transpose(-1, -2)
    costs = torch.tanh((2 - 2 * cosines).clamp(min=1e-6).sqrt() / 2)
    path = list(costs[..., 0, :].cumsum(dim=-1).unbind(-1))
    for row in costs.unbind(-2)[1:]:
        for j, cost in enumerate(row.unbind(-1)):
            path[j] = cost + (torch.minimum(path[j], path[j - 1]) if j else path[j])
    return path[-1]
