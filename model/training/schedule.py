"""The optimiser, and its learning rate over a run."""

import math

import torch
from torch import nn

from model.network.three_branch import ThreeBranchNetwork
from model.training.recipe import Schedule


def make_optimizer(
    network: ThreeBranchNetwork, objective: nn.Module, schedule: Schedule
) -> torch.optim.Optimizer:
    layers = network.backbone.layers()
    in_backbone = set(network.backbone.parameters())
    heads = [p for p in (*network.parameters(), *objective.parameters()) if p not in in_backbone]
    rated = [(heads, schedule.head_rate)] + [
        (layer, schedule.backbone_rate * schedule.layer_decay**depth)
        for depth, layer in enumerate(reversed(layers))
    ]
    groups = [
        {
            "params": [p for p in parameters if p.requires_grad and (p.ndim > 1) == decays],
            "peak": rate,
            "weight_decay": schedule.weight_decay * decays,
        }
        for parameters, rate in rated
        for decays in (True, False)
    ]
    kind = torch.optim.AdamW if schedule.optimizer == "adamw" else torch.optim.Adam
    return kind(groups, fused=True)


def rate_factor(schedule: Schedule, progress: float) -> float:
    """The share of the peak rate at `progress` from 0 to 1: a warm-up, then drops or a cosine."""
    if progress < schedule.warm_up:
        return 0.04 + 0.96 * progress / schedule.warm_up
    if schedule.drops:
        return 0.1 ** sum(progress >= drop for drop in schedule.drops)
    return (1 + math.cos(math.pi * (progress - schedule.warm_up) / (1 - schedule.warm_up))) / 2
