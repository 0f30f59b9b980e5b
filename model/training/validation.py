"""Measurements on people whom a run does not train on."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn

from model.network.three_branch import Features, ThreeBranchNetwork
from model.training.crops import Crops
from model.training.hardware import mixed_precision

SETTLING_CROPS = 768
SETTLING_BATCH = 128


@dataclass(frozen=True)
class Necks:
    whole: Tensor
    region: Tensor
    stripes: Tensor

    @classmethod
    def of(cls, features: Features) -> Self:
        return cls(features.whole_neck, features.region_neck, features.stripes)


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


def settle_batch_norm(network: ThreeBranchNetwork, pixels: Tensor) -> None:
    """Measure each batch norm's statistics anew, on some of these crops, with no augmentation."""
    rows = torch.randperm(len(pixels), generator=torch.Generator().manual_seed(0))[:SETTLING_CROPS]
    batches = pixels[rows].tensor_split(-(-len(rows) // SETTLING_BATCH))
    update_bn(batches, network, network.mean.device)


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
