"""The region branch: a region proposal network finds the person, and its boxes are pooled."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from model.network.architecture import STRIPES
from model.network.boxes import (
    ANCHORS_PER_CELL,
    apply_offsets,
    area,
    largest,
    roi_pool,
    suppress,
)

LOW_SCORE = 0.5  # as a share of the crop's best score, so that every crop keeps a box
NMS_OVERLAP = 0.5
MIN_INSIDE = 0.7  # a box with less of its area in the crop is out of bounds


class Proposals(NamedTuple):
    anchors: Tensor  # (A, 4)
    logits: Tensor  # (B, A): is this box the person?
    boxes: Tensor  # (B, A, 4): the anchors, moved by their offsets


class Regions(NamedTuple):
    stripes: Tensor  # (B, 8, C): the kept boxes' 8×1 pools, averaged by score
    boxes: Tensor  # (B, R, 4), best first
    scores: Tensor  # (B, R): sum to 1, and are 0 for a dropped box
    proposals: Proposals


class RegionBranch(nn.Module):
    anchors: Tensor

    def __init__(
        self, anchors: Tensor, source: int, channels: int, keep: int, steered: bool = False
    ) -> None:
        super().__init__()
        self.keep, self.steered = keep, steered
        self.register_buffer("anchors", anchors, persistent=False)
        self.reduce = nn.Conv2d(source, channels, 1)
        self.window = nn.Sequential(nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU())
        self.predict = nn.Conv2d(channels, ANCHORS_PER_CELL * 5, 1)
        nn.init.normal_(self.predict.weight, std=0.001)

    def forward(self, features: Tensor) -> Regions:
        reduced = self.reduce(features)
        proposals = self.propose(reduced)
        candidates = proposals.boxes if self.steered else proposals.boxes.detach()
        boxes, scores = self.select(candidates, proposals.logits.detach())
        pooled = roi_pool(reduced, boxes, STRIPES)  # (B, R, 8, C)
        return Regions((pooled * scores[..., None, None]).sum(dim=1), boxes, scores, proposals)

    def propose(self, reduced: Tensor) -> Proposals:
        predicted = self.predict(self.window(reduced)).permute(0, 2, 3, 1)
        predicted = predicted.reshape(-1, self.anchors.shape[0], 5)
        boxes = apply_offsets(self.anchors, predicted[..., 1:])
        return Proposals(self.anchors, predicted[..., 0], boxes)

    def select(self, boxes: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Drop boxes that are out of bounds or score low, then apply NMS.

        Both cuts fade to zero instead of jumping, so rounding can't make a descriptor jump.
        """
        clipped = boxes.clamp(0, 1)
        inside = (area(clipped) / area(boxes) - MIN_INSIDE) / (1 - MIN_INSIDE)
        scores = torch.sigmoid(logits) * inside.clamp(min=1e-3)
        relative = scores / largest(scores)[0].clamp(min=1e-12)
        kept, scores = suppress(clipped, (relative - LOW_SCORE).relu(), self.keep, NMS_OVERLAP)
        return kept, scores / scores.sum(dim=1, keepdim=True).clamp(min=1e-6)
