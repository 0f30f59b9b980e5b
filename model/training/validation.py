"""Measurements on people held out of training, and the choices that are made on them."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from model.network.architecture import STRIPES
from model.network.stripes import aligned_distance
from model.network.three_branch import MAX_VECTOR, ThreeBranchNetwork
from model.training.crops import Crops

REGION_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
STRIPE_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
UNRELATED_DISTANCE = STRIPES * math.tanh(math.sqrt(2) / 2)
PROJECTION_CROPS = 4096


@dataclass(frozen=True)
class Necks:
    whole: Tensor
    region: Tensor
    stripes: Tensor


@torch.no_grad()
def extract(network: ThreeBranchNetwork, pixels: Tensor) -> Necks:
    network.eval()
    parts = []
    for batch in pixels.split(64):
        features = network(batch.to(network.mean.device))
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


def weigh_branches(network: ThreeBranchNetwork, held_out: Crops) -> tuple[float, float]:
    """Set the regions' share of the vector. Returns the stripes' share of a score, and the mAP.

    A region branch that has no share was not trained, and gets none.
    """
    necks = extract(network, held_out.pixels)
    distances = [aligned_distance(one, necks.stripes) for one in necks.stripes]
    aligned = -torch.stack(distances) / UNRELATED_DISTANCE  # on the scale of a cosine
    trials = []
    for region_share in REGION_SHARES if network.region_share else (0,):
        network.region_share.fill_(region_share)
        vectors = network.join(necks.whole, necks.region)
        for stripe_share in STRIPE_SHARES:
            scores = torch.lerp(vectors @ vectors.T, aligned, stripe_share)
            trials.append((mean_average_precision(scores, held_out), region_share, stripe_share))
    best, region_share, stripe_share = max(trials, key=lambda trial: trial[0])
    network.region_share.fill_(region_share)
    return stripe_share, best


def fit_projection(network: ThreeBranchNetwork, training: Crops) -> None:
    """Where the branches make over 512 numbers, keep the 512 directions that hold the most."""
    if network.projection is None:
        return
    necks = extract(network, training.pixels[:: -(-len(training) // PROJECTION_CROPS)])
    vectors = network.join(necks.whole, necks.region)
    _, directions = torch.linalg.eigh(vectors.T @ vectors)
    network.projection.copy_(directions[:, -MAX_VECTOR:].flip(1))
