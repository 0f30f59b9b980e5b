"""Augmentation of a whole batch at once, on the device that trains."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from model.training.recipe import Augmentation

LUMA = (0.299, 0.587, 0.114)
YCBCR = (LUMA, (-0.1687, -0.3313, 0.5), (0.5, -0.4187, -0.0813))
BLOCK = 8


def augment(pixels: Tensor, settings: Augmentation) -> tuple[Tensor, Tensor]:
    """(B, H, W, 3) uint8 → the same in floats, and the (B, 4) box that each crop now fills."""
    images = pixels.permute(0, 3, 1, 2).float() / 255
    images = torch.where(_chance(images, 0.5), images.flip(3), images)
    images, boxes = reframe(images, settings.loose, settings.cut, settings.tight)
    images = images * _uniform(images, 0.85, 1.15)
    for change, rate in (
        (blur, settings.blur),
        (shade, settings.shade),
        (relight, settings.light),
        (recolour, settings.colour),
        (decolour, settings.grey),
        (compress, settings.compress),
        (erase, settings.erase),
    ):
        rows = (torch.rand(len(images)) < rate).nonzero()[:, 0].to(images.device)
        if len(rows):
            images[rows] = change(images[rows])
    return (255 * images.clamp(0, 1)).permute(0, 2, 3, 1).contiguous(), boxes


def reframe(
    images: Tensor, loose_rate: float, cut_rate: float, tight_rate: float = 0
) -> tuple[Tensor, Tensor]:
    """Shift and scale each crop as a detector's errors would; shrink some into other backgrounds.

    Re-identification data has no boxes. Where the crop lands is the box that the regions learn.
    """
    loose = _chance(images, loose_rate)
    scale = torch.where(loose, _uniform(images, 0.65, 0.9), _uniform(images, 0.95, 1.1))
    size = (scale * _uniform(images, 0.95, 1.05, 2)).flatten(1)  # (B, 2): width, height
    slack = (1 - size).abs() / 2 + images.new_tensor([0.07, 0.035])
    centre = 0.5 + slack * _uniform(images, -1, 1, 2).flatten(1)
    below = (_chance(images, cut_rate) & ~loose) * _uniform(images, 0.1, 0.45)  # the legs are lost
    below = F.pad(below.flatten(1), (1, 0))
    sides = (_chance(images, tight_rate) & ~loose) * _uniform(images, 0.05, 0.35)  # a narrow box
    size, centre = size + below + F.pad(sides.flatten(1), (0, 1)), centre + below / 2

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


def shade(images: Tensor) -> Tensor:
    """Sun and shadow: a gain that changes smoothly over the crop."""
    gains = images.new_empty(len(images), 1, 4, 3).normal_(std=0.35)
    return images * F.interpolate(gains, images.shape[2:], mode="bicubic").exp()


def relight(images: Tensor) -> Tensor:
    """Another exposure, which may burn out the highlights, under tinted light and through haze."""
    tint = _uniform(images, -0.12, 0.12, 3).exp()
    images = (images * _uniform(images, -0.6, 0.7).exp() * tint).clamp(0, 1)
    haze = _uniform(images, 0.4, 0.9) * _uniform(images, -0.15, 0.15, 3).exp()
    return images.lerp(haze, 0.5 * _uniform(images, 0, 1) ** 3)


def decolour(images: Tensor) -> Tensor:
    """A camera's night mode. Infrared shows dyes at other levels of grey than the eye sees."""
    mixture = _uniform(images, 0, 1, 3) ** 2 + 1e-3
    grey = (images * mixture).sum(dim=1, keepdim=True) / mixture.sum(dim=1, keepdim=True)
    grey = grey.clamp(1e-4, 1) ** _uniform(images, -0.6, 0.2).exp()
    return (grey + _uniform(images, 0, 0.03) * torch.randn_like(grey)).expand_as(images)


def recolour(images: Tensor) -> Tensor:
    """Another camera's saturation, contrast, white balance and gamma."""
    grey = (images * images.new_tensor(LUMA)[:, None, None]).sum(dim=1, keepdim=True)
    images = grey + (images - grey) * _uniform(images, 0.6, 1.4)
    level = grey.mean(dim=(2, 3), keepdim=True)
    images = level + (images - level) * _uniform(images, 0.7, 1.3)
    images = images * _uniform(images, 0.9, 1.1, 3)
    return images.clamp(1e-4, 1) ** _uniform(images, -0.35, 0.35).exp()


def compress(images: Tensor) -> Tensor:
    """A codec's blocks and ringing: round each 8×8 block's cosine transform, colour the most."""
    height, width = images.shape[2:]
    blocks = [max(1, round(0.7 * side / BLOCK)) for side in (height, width)]
    small = F.interpolate(images, [BLOCK * count for count in blocks], mode="bilinear")
    to_ycbcr = images.new_tensor(YCBCR)
    tiles = torch.einsum("yc,bchw->byhw", to_ycbcr, small)
    tiles = tiles.unfold(2, BLOCK, BLOCK).unfold(3, BLOCK, BLOCK)  # (B, 3, rows, columns, 8, 8)

    waves = torch.arange(BLOCK, device=images.device)
    basis = F.normalize(torch.cos(math.pi / BLOCK * waves[:, None] * (waves + 0.5)))
    coarseness = _uniform(images, 0.015, 0.06) * images.new_tensor([1, 1.5, 1.5])[:, None, None]
    steps = coarseness[..., None, None] * (1 + waves[:, None] + waves)
    tiles = basis.T @ ((basis @ tiles @ basis.T / steps).round() * steps) @ basis

    small = torch.einsum(
        "cy,byhw->bchw", to_ycbcr.inverse(), tiles.transpose(3, 4).reshape_as(small)
    )
    return F.interpolate(small, (height, width), mode="bilinear")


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
