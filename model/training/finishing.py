"""What is set once the weights are trained: the vector's projection and the branches' shares."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from model.network.architecture import STRIPES
from model.network.stripes import aligned_distance
from model.network.three_branch import MAX_VECTOR, ThreeBranchNetwork
from model.training.crops import Crops
from model.training.validation import Necks, extract, mean_average_precision

REGION_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
STRIPE_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
WHITENINGS = (0, 0.25, 0.5, 1)
UNRELATED_DISTANCE = STRIPES * math.tanh(math.sqrt(2) / 2)
SAMPLE_PEOPLE = 700


def finish(
    network: ThreeBranchNetwork, training: Crops, held_out: Crops
) -> tuple[float, float] | None:
    """Returns the stripes' share of a score and the validation mAP, if anyone is held out.

    A region branch that has no share was not trained, and gets none.
    """
    width = len(network.projection)
    network.projection.copy_(torch.eye(*network.projection.shape))
    if not len(held_out) and width <= MAX_VECTOR:
        return None
    rows = training.sample(SAMPLE_PEOPLE)
    sample, chosen = extract(network, training.pixels[rows]), None
    whitening = torch.eye(width, device=network.projection.device)
    if len(held_out):
        necks = extract(network, held_out.pixels)
        joined = network.join(necks.whole, necks.region)
        whitening = max(
            _whitenings(sample, training.people[rows]),
            key=lambda matrix: mean_average_precision(_cosines(joined @ matrix), held_out),
        )
        chosen = _weigh_branches(network, necks, whitening, held_out)
    if width > MAX_VECTOR:  # keep the directions that hold the most
        vectors = network.join(sample.whole, sample.region) @ whitening
        whitening = whitening @ torch.linalg.eigh(vectors.T @ vectors)[1][:, -MAX_VECTOR:].flip(1)
    network.projection.copy_(whitening)
    return chosen


def _whitenings(sample: Necks, people: Tensor) -> list[Tensor]:
    """Matrices that damp, ever more strongly, the directions in which one person's crops differ.

    Each branch has a block of its own, scaled so that its vectors keep their mean length.
    """
    same = (people[:, None] == people).to(sample.whole)
    blocks = []
    for vectors in (F.normalize(sample.whole), F.normalize(sample.region)):
        offsets = vectors - same @ vectors / same.sum(dim=1, keepdim=True)
        variances, directions = torch.linalg.eigh(offsets.T @ offsets)
        relative = variances.clamp(min=0) / variances.mean().clamp(min=1e-12)
        matrices = (directions / (1 + s * relative).sqrt() @ directions.T for s in WHITENINGS)
        blocks.append([m / (vectors @ m).norm(dim=1).mean() for m in matrices])
    return [torch.block_diag(*pair) for pair in zip(*blocks, strict=True)]


def _weigh_branches(
    network: ThreeBranchNetwork, necks: Necks, whitening: Tensor, held_out: Crops
) -> tuple[float, float]:
    distances = [aligned_distance(one, necks.stripes) for one in necks.stripes]
    aligned = -torch.stack(distances) / UNRELATED_DISTANCE  # on the scale of a cosine
    trials = []
    for region_share in REGION_SHARES if network.region_share else (0,):
        network.region_share.fill_(region_share)
        cosines = _cosines(network.join(necks.whole, necks.region) @ whitening)
        for stripe_share in STRIPE_SHARES:
            scores = torch.lerp(cosines, aligned, stripe_share)
            trials.append((mean_average_precision(scores, held_out), region_share, stripe_share))
    best, region_share, stripe_share = max(trials, key=lambda trial: trial[0])
    network.region_share.fill_(region_share)
    return stripe_share, best


def _cosines(vectors: Tensor) -> Tensor:
    return F.normalize(vectors) @ F.normalize(vectors).T
