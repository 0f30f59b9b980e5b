"""What int8 needs to know of a transformer: how large the input of each matrix product gets."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from model.network.dinov2 import Residual
from model.network.three_branch import ThreeBranchNetwork

CROPS = 32  # more would widen the ranges for ever rarer values, and coarsen all the others


@torch.no_grad()
def measure_ranges(network: ThreeBranchNetwork, pixels: Tensor) -> dict[str, Any]:
    """For each of the backbone's matrices, by name: its input's `low`, `high` and `divisors`.

    A few channels of a layer norm's output dwarf the rest. Dividing each channel, and multiplying
    the matrix to match, shares that spread between the two (Xiao and others, SmoothQuant, 2023).
    """
    ranges: dict[str, Any] = {}

    def note(name: str, after_norm: bool, linear: nn.Linear, inputs: tuple[Tensor]) -> None:
        values, divisors = inputs[0].flatten(0, 1), None
        if after_norm:
            peaks, weights = values.abs().amax(dim=0), linear.weight.abs().amax(dim=0)
            divisors = (peaks.clamp(min=1e-4) / weights.clamp(min=1e-4)).sqrt()
            values = values / divisors
        ranges[f"{name}.weight"] = {
            "low": values.min().item(),
            "high": values.max().item(),
            "divisors": None
            if divisors is None
            else [float(f"{d:.3g}") for d in divisors.tolist()],
        }

    hooks = []
    for prefix, residual in network.named_modules():
        if isinstance(residual, Residual):
            linears = [
                m for m in residual.named_modules(None, prefix) if isinstance(m[1], nn.Linear)
            ]
            for place, (name, linear) in enumerate(linears):
                hooks.append(linear.register_forward_pre_hook(partial(note, name, place == 0)))
    if hooks:
        network.eval()(pixels[:: -(-len(pixels) // CROPS)].to(network.mean.device))
    for hook in hooks:
        hook.remove()
    return ranges
