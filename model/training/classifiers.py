"""The two kinds of identity classifier. They exist only while the network trains.

Both take each crop's view: a number for one person, or for one person as one camera sees them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

IMPRINTED_LOGIT = 11  # for a crop that points exactly along its person's mean
CENTROID_MOMENTUM = 0.4


class LinearClassifier(nn.Linear):
    """The paper's classifier, whose weights are learned by gradient descent."""

    owners: Tensor

    def __init__(self, channels: int, owners: Tensor, smoothing: float) -> None:
        """`owners` gives the person of each view."""
        super().__init__(channels, int(owners.max()) + 1, bias=False)
        self.register_buffer("owners", owners, persistent=False)
        self.smoothing = smoothing
        nn.init.normal_(self.weight, std=0.001)

    def loss(self, vectors: Tensor, views: Tensor, rivals: slice) -> Tensor:
        """`rivals` are the people among whom it chooses."""
        people = self.owners[views] - rivals.start
        return F.cross_entropy(self(vectors)[:, rivals], people, label_smoothing=self.smoothing)

    def centres(self) -> Tensor:
        """A unit vector for each person."""
        return F.normalize(self.weight.detach())

    @torch.no_grad()
    def imprint(self, vectors: Tensor, views: Tensor) -> None:
        """Point the weights of these crops' people at their mean vectors."""
        people, length = self.owners[views], IMPRINTED_LOGIT / vectors.norm(dim=1).mean()
        self.weight[people] = _means(vectors, people) * length

    def follow(self, vectors: Tensor, views: Tensor) -> None:
        """Nothing is left to do after a step, as the optimiser has moved the weights."""


class CentroidClassifier(nn.Module):
    """A cosine-margin softmax (Wang and others, CosFace, 2018) on a running mean of each view.

    A running mean is right from the first step, where learned weights need many epochs. With a
    view for each camera, a crop must be nearer to its person on each other camera than to anyone
    else (Wang and others, "Camera-aware Proxies", 2021).
    """

    owners: Tensor
    weight: Tensor

    def __init__(self, channels: int, owners: Tensor, scale: float, margin: float) -> None:
        super().__init__()
        self.scale, self.margin = scale, margin
        self.register_buffer("owners", owners, persistent=False)
        self.register_buffer("weight", torch.zeros(len(owners), channels))

    def loss(self, vectors: Tensor, views: Tensor, rivals: slice) -> Tensor:
        logits = self.scale * F.normalize(vectors) @ self.weight.T
        own = self.owners[views, None] == self.owners
        strangers = ~own & (self.owners >= rivals.start) & (self.owners < rivals.stop)
        against = logits.masked_fill(~strangers, -torch.inf).logsumexp(dim=1, keepdim=True)
        elsewhere = own & (F.one_hot(views, len(self.owners)) == 0)
        targets = torch.where(elsewhere.any(dim=1, keepdim=True), elsewhere, own)
        losses = F.softplus(against - logits + self.scale * self.margin)
        return ((losses * targets).sum(dim=1) / targets.sum(dim=1)).mean()

    def centres(self) -> Tensor:
        sums = self.weight.new_zeros(int(self.owners[-1]) + 1, self.weight.shape[1])
        return F.normalize(sums.index_add_(0, self.owners, self.weight))

    @torch.no_grad()
    def imprint(self, vectors: Tensor, views: Tensor) -> None:
        """Set the centroids of these crops' views to their mean vectors."""
        self.weight[views] = _means(vectors, views)

    @torch.no_grad()
    def follow(self, vectors: Tensor, views: Tensor) -> None:
        """Move the centroids of a batch's views toward their crops in it."""
        moved = _means(vectors, views).lerp(self.weight[views], CENTROID_MOMENTUM)
        self.weight[views] = F.normalize(moved)


def _means(vectors: Tensor, groups: Tensor) -> Tensor:
    """For each of (N, C) vectors, the unit mean of all those of its group."""
    _, places = groups.unique(return_inverse=True)
    sums = torch.zeros_like(vectors).index_add_(0, places, F.normalize(vectors))
    return F.normalize(sums)[places]
