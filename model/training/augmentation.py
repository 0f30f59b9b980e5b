"""Augmentation of a whole batch at once, on the device that trains."""

import torch
from torch import Tensor
from torch.nn import functional as F

from model.training.recipe import Augmentation

LUMA = (0.299, 0.587, 0.114)


def augment(pixels: Tensor, settings: Augmentation) -> tuple[Tensor, Tensor]:
    """(B, H, W, 3) uint8 → the same in floats, and the (B, 4) box that each crop now fills."""
    images = pixels.permute(0, 3, 1, 2).float() / 255
    images = torch.where(_chance(images, 0.5), images.flip(3), images)
    images, boxes = reframe(images, settings.loose)
    images = torch.where(_chance(images, settings.blur), blur(images), images)
    images = images * _uniform(images, 0.85, 1.15)
    images = torch.where(_chance(images, settings.colour), recolour(images), images)
    images = torch.where(_chance(images, settings.erase), erase(images), images)
    return (255 * images.clamp(0, 1)).permute(0, 2, 3, 1).contiguous(), boxes


def reframe(images: Tensor, loose_rate: float) -> tuple[Tensor, Tensor]:
    """Shift and scale each crop as a detector's errors would; shrink some into other backgrounds.

    Re-identification data has no boxes. Where the crop lands is the box that the regions learn.
    """
    loose = _chance(images, loose_rate)
    scale = torch.where(loose, _uniform(images, 0.65, 0.9), _uniform(images, 0.95, 1.1))
    size = (scale * _uniform(images, 0.95, 1.05, 2)).flatten(1)  # (B, 2): width, height
    slack = (1 - size).abs() / 2 + images.new_tensor([0.07, 0.035])
    centre = 0.5 + slack * _uniform(images, -1, 1, 2).flatten(1)

    transform = torch.cat([torch.diag_embed(1 / size), ((1 - 2 * centre) / size)[..., None]], 2)
    grid = F.affine_grid(transform, list(images.shape), align_corners=False)
    moved = F.grid_sample(images, grid, padding_mode="border", align_corners=False)
    outside = grid.abs().amax(dim=3)[:, None] > 1
    backgrounds = images.roll(len(images) // 2, dims=0)  # far enough to be another person's
    boxes = torch.cat([centre - size / 2, centre + size / 2], dim=1).clamp(0, 1)
    return torch.where(outside & loose, backgrounds, moved), boxes


def blur(images: Tensor) -> Tensor:
    """A distant or soft camera: between a half and a quarter of the resolution."""
    factor = 0.25 + 0.25 * torch.rand(()).item()
    small = F.interpolate(images, scale_factor=factor, mode="bilinear", antialias=True)
    return F.interpolate(small, images.shape[2:], mode="bilinear")


def recolour(images: Tensor) -> Tensor:
    """Another camera's saturation, contrast, white balance and gamma."""
    grey = (images * images.new_tensor(LUMA)[:, None, None]).sum(dim=1, keepdim=True)
    images = grey + (images - grey) * _uniform(images, 0.6, 1.4)
    level = grey.mean(dim=(2, 3), keepdim=True)
    images = level + (images - level) * _uniform(images, 0.7, 1.3)
    images = images * _uniform(images, 0.9, 1.1, 3)
    return images.clamp(1e-4, 1) ** _uniform(images, -0.35, 0.35).exp()


def erase(images: Tensor) -> Tensor:
    """Hide 2 to 30% of each crop behind a rectangle of noise (Zhong and others, 2020)."""
    side = _uniform(images, 0.02, 0.3).sqrt()
    stretch = _uniform(images, -0.6, 0.6).exp()

    def span(length: Tensor, cells: int) -> Tensor:
        start = (1 - length) * _uniform(images, 0, 1)
        places = torch.linspace(0, 1, cells, device=images.device)
        return (places >= start) & (places <= start + length)

    hidden = span(side * stretch, images.shape[2]).mT & span(side / stretch, images.shape[3])
    return torch.where(hidden, torch.rand_like(images), images)


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return images.new_empty(len(images), channels, 1, 1).uniform_(low, high)


def _chance(images: Tensor, rate: float) -> Tensor:
    return _uniform(images, 0, 1) < rate
