"""ResNet (He and others, 2016) with a last stride of 1, under torchvision's parameter names."""

from torch import Tensor, nn
from torch.nn import functional as F

STAGES = {"resnet18": (2, 2, 2, 2), "resnet50": (3, 4, 6, 3)}


def convolution(source: int, target: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(source, target, size, stride, padding=size // 2, bias=False)


class Block(nn.Module):
    def __init__(self, source: int, target: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        narrow = target // 4
        shapes = (
            [(source, narrow, 1, 1), (narrow, narrow, 3, stride), (narrow, target, 1, 1)]
            if bottleneck
            else [(source, target, 3, stride), (target, target, 3, 1)]
        )
        self.depth = len(shapes)
        for number, shape in enumerate(shapes, start=1):
            self.add_module(f"conv{number}", convolution(*shape))
            self.add_module(f"bn{number}", nn.BatchNorm2d(shape[1]))
        self.downsample = (
            nn.Sequential(convolution(source, target, 1, stride), nn.BatchNorm2d(target))
            if source != target
            else nn.Identity()
        )

    def forward(self, features: Tensor) -> Tensor:
        change = features
        for number in range(1, self.depth + 1):
            change = self.get_submodule(f"conv{number}")(F.relu(change) if number > 1 else change)
            change = self.get_submodule(f"bn{number}")(change)
        return F.relu(self.downsample(features) + change)


class ResNet(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        bottleneck = name == "resnet50"
        self.repository = f"timm/{name}.tv_in1k"
        self.conv1 = convolution(3, 64, 7, 2)
        self.bn1 = nn.BatchNorm2d(64)
        self.channels = 64
        stages = []
        for number, (count, stride) in enumerate(zip(STAGES[name], (1, 2, 2, 1), strict=True)):
            target = (256 if bottleneck else 64) * 2**number
            rest = (Block(target, target, 1, bottleneck) for _ in range(count - 1))
            stages.append(nn.Sequential(Block(self.channels, target, stride, bottleneck), *rest))
            self.channels = target
        self.layer1, self.layer2, self.layer3, self.layer4 = stages

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) → the map's average (B, C) and the feature map (B, C, H/16, W/16)."""
        stem = F.max_pool2d(F.relu(self.bn1(self.conv1(images))), 3, 2, padding=1)
        features = self.layer4(self.layer3(self.layer2(self.layer1(stem))))
        return features.mean(dim=(2, 3)), features

    def layers(self) -> list[list[nn.Parameter]]:
        """The parameters from input to output, grouped for layer-wise learning rates."""
        return [list(stage.parameters()) for stage in self.children()]

    def load_published(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
