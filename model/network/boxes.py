"""Box arithmetic with static shapes, so that it exports and a batch's crops stay independent.

A box is (x1, y1, x2, y2) in fractions of the crop's width and height.
"""

import torch
from torch import Tensor

ANCHOR_SHAPES = (2.0, 1.5, 1.0)  # height : width, in pixels
ANCHOR_WIDTHS = (0.65, 0.9)
ANCHORS_PER_CELL = len(ANCHOR_SHAPES) * len(ANCHOR_WIDTHS)


def make_anchors(rows: int, columns: int, aspect: float) -> Tensor:
    """(rows · columns · ANCHORS_PER_CELL, 4), centred on the feature map's cells, row by row.

    `aspect` is the crop's width over its height.
    """
    sizes = torch.tensor(
        [(w, w * shape * aspect) for w in ANCHOR_WIDTHS for shape in ANCHOR_SHAPES]
    )
    centres = torch.cartesian_prod(
        (torch.arange(rows) + 0.5) / rows, (torch.arange(columns) + 0.5) / columns
    ).flip(1)[:, None]
    return torch.cat([centres - sizes / 2, centres + sizes / 2], dim=2).flatten(0, 1)


def sizes(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: Tensor) -> Tensor:
    extent = sizes(boxes).clamp(min=0)
    return extent[..., 0] * extent[..., 1]


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union, broadcast over the leading dimensions."""
    corners = [torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])]
    shared = area(torch.cat(corners, dim=-1))
    return shared / (area(a) + area(b) - shared).clamp(min=1e-6)


def apply_offsets(anchors: Tensor, offsets: Tensor) -> Tensor:
    """Faster R-CNN's offsets: a shift in units of the anchor's size, and a log scale."""
    centres = anchors[..., :2] + sizes(anchors) * (0.5 + offsets[..., :2])
    halves = sizes(anchors) * offsets[..., 2:].clamp(-2, 2).exp() / 2
    return torch.cat([centres - halves, centres + halves], dim=-1)


def largest(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's highest score and its place, as (B, 1).

    `max` would export as ReduceMax, which ONNX Runtime has no CUDA kernel for at our opset.
    """
    best, place = scores.topk(1, dim=1)
    return best, place


def suppress(boxes: Tensor, scores: Tensor, keep: int, limit: float) -> tuple[Tensor, Tensor]:
    """Greedy NMS of (B, A, 4) boxes with (B, A) scores ≥ 0 → (B, keep, 4) and (B, keep).

    Each winner is replaced by the score-weighted mean of the boxes that it suppresses (box voting),
    so a near tie that rounding breaks the other way hardly moves the result. Where fewer than
    `keep` boxes are left, the rest have score 0.
    """
    kept_boxes, kept_scores = [], []
    for _ in range(keep):
        best, winner = largest(scores)
        winning_box = boxes.gather(1, winner[..., None].expand(-1, -1, 4))
        votes = scores * (overlap(boxes, winning_box) > limit)
        total = votes.sum(dim=1, keepdim=True).clamp(min=1e-6)
        kept_boxes.append((votes / total)[:, None] @ boxes)
        kept_scores.append(best)
        scores = scores - votes
    return torch.cat(kept_boxes, dim=1), torch.cat(kept_scores, dim=1)


def bin_weights(start: Tensor, end: Tensor, bins: int, cells: int) -> Tensor:
    """(..., bins, cells): how to average `cells` cells into equal bins from `start` to `end`."""
    steps = torch.arange(bins + 1, device=start.device) / bins
    edges = (start[..., None] + (end - start)[..., None] * steps) * cells
    covered = (edges[..., None] - torch.arange(cells, device=start.device)).clamp(0, 1)
    shares = covered[..., 1:, :] - covered[..., :-1, :]
    return shares / shares.sum(dim=-1, keepdim=True).clamp(min=1e-6)


def roi_pool(features: Tensor, boxes: Tensor, bins: int) -> Tensor:
    """Average (B, C, H, W) over each of (B, R, 4) boxes, to bins × 1 → (B, R, bins, C)."""
    _, channels, rows, columns = features.shape
    across = bin_weights(boxes[..., 0], boxes[..., 2], 1, columns)[:, :, 0]  # (B, R, W)
    down = bin_weights(boxes[..., 1], boxes[..., 3], bins, rows)  # (B, R, bins, H)
    row_means = across @ features.permute(0, 3, 2, 1).flatten(2)  # (B, R, H · C)
    return down @ row_means.unflatten(2, (rows, channels))
