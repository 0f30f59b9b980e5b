"""Teaching a pruned network to give what the network that it was cut from gives."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.three_branch import Features, ThreeBranchNetwork


class Teacher:
    def __init__(self, network: ThreeBranchNetwork, precision: torch.dtype | None) -> None:
        self.network = network.eval().requires_grad_(False)
        for module in network.backbone.modules():
            if precision and isinstance(module, nn.Linear):
                module.to(precision)  # once, where autocast would do it at every step
        self._precision = precision

    @torch.no_grad()
    def encode(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        shape = self.network.architecture
        if pixels.shape[1:3] != (size := (shape.height, shape.width)):
            pixels = F.interpolate(pixels.permute(0, 3, 1, 2), size, mode="bicubic").permute(
                0, 2, 3, 1
            )
        with torch.autocast(pixels.device.type, self._precision, enabled=bool(self._precision)):
            return self.network.encode(pixels)

    def loss(self, student: Features, whole: Tensor, feature_map: Tensor) -> Tensor:
        """The squared error of the global vector and of each row, as a share of their variance.

        The branches begin as the teacher's, so they go on working if their input is the teacher's.
        """
        rows = F.interpolate(feature_map.float().mean(dim=3), student.rows.shape[2], mode="linear")
        pairs = (student.whole, whole.float()), (student.rows, rows)
        errors = [
            (ours - theirs).square().mean() / theirs.var(dim=0).mean() for ours, theirs in pairs
        ]
        return errors[0] + errors[1]
