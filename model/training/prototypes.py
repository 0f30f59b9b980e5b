"""A contrastive loss against a running mean of each person as each camera sees them.

A batch's triplets compare 16 people. The prototypes compare a crop with everyone, and draw it to
its person on every other camera (Wang and others, "Camera-aware proxies", 2021).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TEMPERATURE = 0.07
MEMORY = 0.5  # the share of a prototype that an update keeps


class Prototypes(nn.Module):
    means: Tensor

    def __init__(self, views: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(views, channels))  # 0 until a view is drawn

    def forward(self, vectors: Tensor, views: Tensor, owners: Tensor) -> Tensor:
        """The loss of (B, C) `vectors`, which then update their `views`' prototypes.

        `owners` gives each view's person.
        """
        vectors = F.normalize(vectors)
        known = self.means.any(dim=1)
        own = owners[views, None] == owners
        logits = vectors @ self.means.T / TEMPERATURE
        rivals = logits.masked_fill(own | ~known, -1e4).logsumexp(dim=1, keepdim=True)
        wanted = own & known
        losses = (F.softplus(rivals - logits) * wanted).sum(dim=1) / wanted.sum(dim=1).clamp(min=1)

        drawn = F.normalize(F.one_hot(views, len(owners)).T.to(vectors) @ vectors.detach())
        self.means = F.normalize(torch.lerp(drawn, self.means, MEMORY))
        return losses.mean()
