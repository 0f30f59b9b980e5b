"""Cutting a trained transformer down to a smaller shape, with no training.

Block by block, the hidden units and heads that explain the most of a layer's output are kept, and
the matrix after them is fitted again by least squares.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.errors import ModelError
from model.network.architecture import Architecture
from model.network.dinov2 import (
    HEAD_CHANNELS,
    Attention,
    Block,
    Dinov2,
    Residual,
    resized_positions,
)
from model.network.three_branch import ThreeBranchNetwork

RIDGE = 1e-4  # of the inputs' mean variance


@torch.no_grad()
def pruned(teacher: ThreeBranchNetwork, shape: Architecture, pixels: Tensor) -> ThreeBranchNetwork:
    """`pixels` are a few hundred crops at the new shape's input size."""
    check_smaller(shape, teacher.architecture)
    student = ThreeBranchNetwork(shape).to(pixels.device).eval()
    small, large, ours = student.backbone, teacher.backbone, student.weights()
    assert isinstance(small, Dinov2)
    assert isinstance(large, Dinov2)
    for name, weight in teacher.weights().items():
        if name in ours and ours[name].shape == weight.shape:
            ours[name].copy_(weight)
    small.positions.copy_(resized_positions(large.positions, large.grid, small.grid))

    tokens = small.embed(student.normalised(pixels))
    for number, (block, source) in enumerate(zip(small.blocks, large.blocks, strict=False)):
        assert isinstance(block, Block)
        assert isinstance(source, Block)
        tokens = small.pooled(tokens) if number == small.pool_after else tokens
        _cut_heads(block.attention, source.attention, tokens)
        tokens = block.attention(tokens)
        _cut_units(block.mlp, source.mlp, tokens)
        tokens = block.mlp(tokens)
    return student


def check_smaller(shape: Architecture, source: Architecture) -> None:
    if not shape.backbone == source.backbone == "dinov2-small":
        raise ModelError(
            f"only a model on dinov2-small can be shrunk, and this is {source.backbone}"
        )
    for key in ("blocks", "heads", "mlp_units"):
        if getattr(shape, key) > getattr(source, key):
            raise ModelError(f"network.{key} is more than the model's own {getattr(source, key)}")


def with_branches_of(source: Architecture, shape: Architecture) -> Architecture:
    """Only the backbone is cut, so the branches are the source's."""
    kept = ("stripe_channels", "region_channels", "regions", "bn_neck")
    return replace(shape, **{key: getattr(source, key) for key in kept})


def _cut_units(part: Residual, source: Residual, tokens: Tensor) -> None:
    first, second, wide, narrow = (
        layer for mlp in (part, source) for layer in mlp.modules() if isinstance(layer, nn.Linear)
    )
    if first.out_features < wide.out_features:
        hidden = F.gelu(wide(source.norm(tokens))).flatten(0, 1)
        kept = _most_telling(hidden, narrow(hidden) * source.scale, first.out_features)
        first.load_state_dict({name: t[kept] for name, t in wide.state_dict().items()})
        _fit(second, hidden[:, kept], narrow(hidden))


def _cut_heads(part: Residual, source: Residual, tokens: Tensor) -> None:
    few, many = part.layer, source.layer
    assert isinstance(few, Attention)
    assert isinstance(many, Attention)
    if few.heads < many.heads:
        mixed = many.mix(source.norm(tokens)).flatten(0, 1)
        columns = torch.arange(mixed.shape[1], device=mixed.device).reshape(-1, HEAD_CHANNELS)
        outputs = (mixed[:, own] @ many.out.weight[:, own].T * source.scale for own in columns)
        sizes = torch.stack([output.var(dim=0).sum() for output in outputs])
        kept = columns[sizes.topk(few.heads).indices].flatten()
        rows = torch.cat([kept + third * mixed.shape[1] for third in range(3)])
        few.qkv.load_state_dict({name: t[rows] for name, t in many.qkv.state_dict().items()})
        _fit(few.out, mixed[:, kept], many.out(mixed))


def _most_telling(inputs: Tensor, outputs: Tensor, count: int) -> Tensor:
    """Greedily, the columns of `inputs` that explain the most of what is left of `outputs`."""
    inputs = inputs - inputs.mean(dim=0)
    gram, cross = (inputs.T @ inputs).double(), (inputs.T @ outputs).double()
    gram.diagonal().add_(RIDGE * gram.diagonal().mean())
    kept = torch.zeros(len(gram), dtype=torch.bool, device=gram.device)
    for _ in range(count):
        gains = cross.square().sum(dim=1) / gram.diagonal().clamp(min=1e-12)
        best = int(gains.masked_fill(kept, -1).argmax())
        kept[best] = True
        shares = gram[best] / gram[best, best]
        cross.addr_(shares, cross[best].clone(), alpha=-1)
        gram.addr_(shares, gram[best].clone(), alpha=-1)
    return kept.nonzero()[:, 0]


def _fit(linear: nn.Linear, inputs: Tensor, outputs: Tensor) -> None:
    centred = inputs - (middle := inputs.mean(dim=0))
    gram = (centred.T @ centred).double()
    gram.diagonal().add_(RIDGE * gram.diagonal().mean())
    linear.weight.copy_(torch.linalg.solve(gram, (centred.T @ outputs).double()).T)
    linear.bias.copy_(outputs.mean(dim=0) - linear.weight @ middle)
