"""DINOv2-small (Oquab and others, 2023) as a backbone: its patch tokens are the feature map."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.architecture import Architecture

PATCH = 14
CHANNELS = 384
HEAD_CHANNELS = 64


class Attention(nn.Module):
    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(CHANNELS, 3 * heads * HEAD_CHANNELS)
        self.out = nn.Linear(heads * HEAD_CHANNELS, CHANNELS)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.out(self.mix(tokens))

    def mix(self, tokens: Tensor) -> Tensor:
        """(B, tokens, CHANNELS) → what each token gathers: (B, tokens, heads · 64)."""
        heads = self.qkv(tokens).unflatten(2, (3 * self.heads, -1)).transpose(1, 2)
        query, key, value = heads.split(self.heads, dim=1)  # each (B, heads, tokens, 64)
        if tokens.is_cuda:
            mixed = F.scaled_dot_product_attention(query, key, value)
        else:  # with so few tokens, the CPU's fused kernel makes a training step 1.7 times as long
            mixed = (query * HEAD_CHANNELS**-0.5 @ key.transpose(2, 3)).softmax(3) @ value
        return mixed.transpose(1, 2).flatten(2)


class Residual(nn.Module):
    """x + scale · layer(norm(x))."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(CHANNELS, eps=1e-6)
        self.layer = layer
        self.scale = nn.Parameter(torch.ones(CHANNELS))

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.scale * self.layer(self.norm(tokens))


class Block(nn.Sequential):
    def __init__(self, heads: int, units: int) -> None:
        super().__init__()
        mlp = nn.Sequential(nn.Linear(CHANNELS, units), nn.GELU(), nn.Linear(units, CHANNELS))
        self.attention = Residual(Attention(heads))
        self.mlp = Residual(mlp)


class Dinov2(nn.Module):
    channels = CHANNELS
    repository = "facebook/dinov2-small"

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.grid = rows, columns = shape.height // PATCH, shape.width // PATCH
        self.pool_after = shape.pool_after or None
        self.patches = nn.Conv2d(3, CHANNELS, PATCH, PATCH).requires_grad_(False)
        self.class_token = nn.Parameter(torch.zeros(1, 1, CHANNELS))
        self.positions = nn.Parameter(0.02 * torch.randn(1, rows * columns, CHANNELS))
        self.blocks = nn.Sequential(
            *(Block(shape.heads, shape.mlp_units) for _ in range(shape.blocks))
        )
        self.norm = nn.LayerNorm(CHANNELS, eps=1e-6)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) → the class token (B, C) and the feature map (B, C, H/14, columns)."""
        tokens = self.embed(images)
        for number, block in enumerate(self.blocks):
            tokens = block(self.pooled(tokens) if number == self.pool_after else tokens)
        tokens = self.norm(tokens)
        return tokens[:, 0], tokens[:, 1:].transpose(1, 2).unflatten(2, (self.grid[0], -1))

    def embed(self, images: Tensor) -> Tensor:
        patches = self.patches(images).flatten(2).transpose(1, 2) + self.positions
        return torch.cat([self.class_token.expand(patches.shape[0], -1, -1), patches], dim=1)

    def pooled(self, tokens: Tensor) -> Tensor:
        """Average each two tokens that lie side by side, which keeps the rows for the stripes."""
        return torch.cat([tokens[:, :1], (tokens[:, 1::2] + tokens[:, 2::2]) / 2], dim=1)

    def layers(self) -> list[list[nn.Parameter]]:
        """The parameters from input to output, grouped for layer-wise learning rates."""
        stages = [*self.blocks, self.norm]
        return [[self.class_token, self.positions], *(list(s.parameters()) for s in stages)]

    def load_published(self, weights: dict[str, Tensor]) -> None:
        """Take weights under their Hugging Face names, resizing the positions to our grid."""
        positions = weights["embeddings.position_embeddings"]
        side = round((positions.shape[1] - 1) ** 0.5)
        ours = {
            "class_token": weights["embeddings.cls_token"] + positions[:, :1],
            "positions": resized_positions(positions[:, 1:], (side, side), self.grid),
        }
        modules = {"patches": ["embeddings.patch_embeddings.projection"], "norm": ["layernorm"]}
        for number in range(len(self.blocks)):
            block, layer = f"blocks.{number}", f"encoder.layer.{number}"
            ours[f"{block}.attention.scale"] = weights[f"{layer}.layer_scale1.lambda1"]
            ours[f"{block}.mlp.scale"] = weights[f"{layer}.layer_scale2.lambda1"]
            modules |= {
                f"{block}.attention.norm": [f"{layer}.norm1"],
                f"{block}.attention.layer.qkv": [
                    f"{layer}.attention.attention.{part}" for part in ("query", "key", "value")
                ],
                f"{block}.attention.layer.out": [f"{layer}.attention.output.dense"],
                f"{block}.mlp.norm": [f"{layer}.norm2"],
                f"{block}.mlp.layer.0": [f"{layer}.mlp.fc1"],
                f"{block}.mlp.layer.2": [f"{layer}.mlp.fc2"],
            }
        for name, parts in modules.items():
            for kind in ("weight", "bias"):
                ours[f"{name}.{kind}"] = torch.cat([weights[f"{part}.{kind}"] for part in parts])
        self.load_state_dict(ours)


def resized_positions(positions: Tensor, grid: tuple[int, int], new: tuple[int, int]) -> Tensor:
    """(1, rows · columns, C), for another grid."""
    planes = positions.transpose(1, 2).unflatten(2, grid)
    return F.interpolate(planes, new, mode="bicubic", antialias=True).flatten(2).transpose(1, 2)
