"""The choices that fix a network's shape."""

from dataclasses import dataclass
from typing import Literal

STRIPES = 8


@dataclass(frozen=True)
class Architecture:
    backbone: Literal["dinov2-small", "resnet50", "resnet18"]
    height: int
    width: int
    stripe_channels: int
    region_channels: int
    regions: int = 3  # boxes kept for each crop
    blocks: int = 12  # DINOv2 only: how many of its blocks to keep
    heads: int = 6  # DINOv2 only, as are the next two: in each block's attention
    mlp_units: int = 1536  # in each block's hidden layer
    pool_after: int = (
        0  # After so many blocks, each two tokens side by side become one; 0 is never.
    )
    bn_neck: bool = True  # of the global branch
    steered: bool = False  # the identity losses also move the regions' boxes

    def __post_init__(self) -> None:
        if any(side % self.stride or side < 2 * self.stride for side in (self.height, self.width)):
            raise ValueError(
                f"{self.backbone} needs a height and width that are multiples of {self.stride}, "
                f"from {2 * self.stride}"
            )
        if min(self.stripe_channels, self.region_channels, self.regions) < 1:
            raise ValueError("stripe_channels, region_channels and regions must be at least 1")
        if not 1 <= self.blocks <= 12:
            raise ValueError("blocks must be from 1 to 12")
        if not (1 <= self.heads <= 6 and 1 <= self.mlp_units <= 1536):
            raise ValueError("heads must be from 1 to 6, and mlp_units from 1 to 1536")
        if self.pool_after and (self.pool_after >= self.blocks or self.width % 28):
            raise ValueError("pool_after must be under blocks, and needs a width of 56, 84, 112, …")

    @property
    def stride(self) -> int:
        """Pixels to a cell of the feature map."""
        return 14 if self.backbone == "dinov2-small" else 16
