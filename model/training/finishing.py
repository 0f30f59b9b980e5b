"""What is set once the weights are trained: the vector's projection and the branches' shares."""

import math
from collections.abc import Mapping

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
    network: ThreeBranchNetwork, training: Crops, validation: Mapping[str, Crops]
) -> tuple[float, dict[str, float]] | None:
    """Choose what gives the best mean mAP over the validation sets, if there are any.

    Returns the stripes' share of a score, and each set's mAP. A region branch that has no share
    was not trained, and gets none.
    """
    width = len(network.projection)
    network.projection.copy_(torch.eye(*network.projection.shape))
    if not validation and width <= MAX_VECTOR:
        return None
    rows = training.sample(SAMPLE_PEOPLE)
    sample, chosen = extract(network, training.pixels[rows]), None
    whitening = torch.eye(width, device=network.projection.device)
    if validation:
        sets = [(extract(network, crops.pixels), crops) for crops in validation.values()]
        whitening = max(
            _whitenings(sample, training.people[rows]),
            key=lambda matrix: sum(
                mean_average_precision(_cosines(network, necks, matrix), crops)
                for necks, crops in sets
            ),
        )
        stripe_share, figures = _weigh_branches(network, sets, whitening)
        chosen = stripe_share, dict(zip(validation, figures, strict=True))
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
    network: ThreeBranchNetwork, sets: list[tuple[Necks, Crops]], whitening: Tensor
) -> tuple[float, list[float]]:
    aligned = [  # on the scale of a cosine
        -torch.stack([aligned_distance(one, necks.stripes) for one in necks.stripes])
        / UNRELATED_DISTANCE
        for necks, _ in sets
    ]
    trials = []
    for region_share in REGION_SHARES if network.region_share else (0,):
        network.region_share.fill_(region_share)
        cosines = [_cosines(network, necks, whitening) for necks, _ in sets]
        for stripe_share in STRIPE_SHARES:
            figures = [
                mean_average_precision(torch.lerp(whole, stripes, stripe_share), crops)
                for whole, stripes, (_, crops) in zip(cosines, aligned, sets, strict=True)
            ]
            trials.append((figures, region_share, stripe_share))
    figures, region_share, stripe_share = max(trials, key=lambda trial: sum(trial[0]))
    network.region_share.fill_(region_share)
    return stripe_share, figures


def _cosines(network: ThreeBranchNetwork, necks: Necks, whitening: Tensor) -> Tensor:
    vectors = F.normalize(network.join(necks.whole, necks.region) @ whitening)
    return vectors @ vectors.T
