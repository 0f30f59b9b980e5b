"""Measurements on people held out of training."""

from dataclasses import dataclass

import torch
from torch import Tensor

from model.network.three_branch import ThreeBranchNetwork
from model.training.crops import Crops
from model.training.hardware import mixed_precision


@dataclass(frozen=True)
class Necks:
    whole: Tensor
    region: Tensor
    stripes: Tensor


@torch.no_grad()
def extract(network: ThreeBranchNetwork, pixels: Tensor) -> Necks:
    network.eval()
    device, parts = network.mean.device, []
    precision = mixed_precision(device)
    for batch in pixels.split(64):
        with torch.autocast(device.type, precision, enabled=precision is not None):
            features = network(batch.to(device))
        parts.append((features.whole_neck, features.region_neck, features.stripes))
    return Necks(*(torch.cat(part) for part in zip(*parts, strict=True)))


def mean_average_precision(scores: Tensor, crops: Crops) -> float:
    """In percent. Every crop queries the rest, less its own person's on its own camera."""
    same = crops.people[:, None] == crops.people
    ignored = same & (crops.cameras[:, None] == crops.cameras)
    order = scores.cpu().masked_fill(ignored, -torch.inf).argsort(dim=1, descending=True)
    hits = (same & ~ignored).gather(1, order)
    precision = hits.cumsum(dim=1) / torch.arange(1, len(hits) + 1)
    return 100 * ((precision * hits).sum(dim=1) / hits.sum(dim=1)).nanmean().item()


def validate(network: ThreeBranchNetwork, held_out: Crops) -> float:
    necks = extract(network, held_out.pixels)
    vectors = network.join(necks.whole, necks.region)
    return mean_average_precision(vectors @ vectors.T, held_out)
