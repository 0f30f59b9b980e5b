"""The whole network (Xu, Zhang, Ding and Tang): global, stripe and region branches."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.architecture import Architecture
from model.network.boxes import make_anchors
from model.network.dinov2 import Dinov2
from model.network.regions import RegionBranch, Regions
from model.network.resnet import ResNet
from model.network.stripes import StripeBranch

MAX_VECTOR = 512
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)


class Features(NamedTuple):
    whole: Tensor  # (B, C): the global vector before its BNNeck, for the triplet loss
    whole_neck: Tensor  # (B, C): after it, for the classifier and for matching
    rows: Tensor  # (B, C, rows): the mean of each row of the feature map
    stripes: Tensor  # (B, 8, stripe_channels)
    regions: Regions
    region_neck: Tensor  # (B, region_channels): the regions' mean, after its BNNeck


def bn_neck(channels: int) -> nn.BatchNorm1d:
    neck = nn.BatchNorm1d(channels)
    neck.bias.requires_grad_(False)  # features stay centred on 0, where cosines mean the most
    return neck


class ThreeBranchNetwork(nn.Module):
    mean: Tensor
    deviation: Tensor
    region_share: Tensor
    projection: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        rows, columns = shape.height // shape.stride, shape.width // shape.stride
        columns //= 2 if shape.pool_after and shape.backbone == "dinov2-small" else 1
        self.backbone = (
            Dinov2(shape) if shape.backbone == "dinov2-small" else ResNet(shape.backbone)
        )
        channels = self.backbone.channels
        self.whole_neck = bn_neck(channels) if shape.bn_neck else nn.Identity()
        self.stripes = StripeBranch(rows, channels, shape.stripe_channels)
        self.regions = RegionBranch(
            make_anchors(rows, columns, shape.width / shape.height),
            channels,
            shape.region_channels,
            shape.regions,
            shape.steered,
        )
        self.region_neck = bn_neck(shape.region_channels)

        for name, values in (("mean", IMAGENET_MEAN), ("deviation", IMAGENET_DEVIATION)):
            self.register_buffer(name, torch.tensor(values)[:, None, None], persistent=False)
        # These two are set once the weights are trained: see `model.training.finishing`.
        joined = channels + shape.region_channels
        self.register_buffer("region_share", torch.tensor(0.25))
        self.register_buffer("projection", torch.eye(joined, min(joined, MAX_VECTOR)))

    def forward(self, pixels: Tensor) -> Features:
        """`pixels` is (B, H, W, 3): RGB from 0 to 255."""
        return self.branch(*self.encode(pixels))

    def encode(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.backbone(self.normalised(pixels))  # (B, C), (B, C, rows, columns)

    def normalised(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.deviation

    def branch(self, whole: Tensor, feature_map: Tensor) -> Features:
        with torch.autocast(whole.device.type, enabled=False):  # boxes need more than 8 bits
            whole, feature_map = whole.float(), feature_map.float()
            rows = feature_map.mean(dim=3)  # (B, C, rows)
            stripes = self.stripes(rows)  # (B, 8, stripe_channels)
            regions = self.regions(feature_map)  # (B, 8, region_channels), and their boxes
            region_neck = self.region_neck(regions.stripes.mean(dim=1))  # (B, region_channels)
            return Features(whole, self.whole_neck(whole), rows, stripes, regions, region_neck)

    def join(self, whole_neck: Tensor, region_neck: Tensor) -> Tensor:
        """One unit vector whose cosine is the two branches' cosines, mixed by `region_share`."""
        whole = F.normalize(whole_neck) * (1 - self.region_share).sqrt()
        return torch.cat([whole, F.normalize(region_neck) * self.region_share.sqrt()], dim=1)

    def describe(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What is served: vectors (B, ≤512), unit stripes (B, 8, C), scored boxes (B, R, 5)."""
        features: Features = self(pixels)
        vectors = F.normalize(
            self.join(features.whole_neck, features.region_neck) @ self.projection
        )
        boxes = torch.cat([features.regions.boxes, features.regions.scores[..., None]], dim=2)
        return vectors, F.normalize(features.stripes, dim=2), boxes

    def weights(self) -> dict[str, Tensor]:
        """What a model file keeps, by name: the state, less batch norm's step counters."""
        return {name: t for name, t in self.state_dict().items() if t.is_floating_point()}
