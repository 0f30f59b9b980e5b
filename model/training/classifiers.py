"""The two kinds of identity classifier. They exist only while the network trains."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

IMPRINTED_LOGIT = 11  # for a crop that points exactly along its person's mean
CENTROID_MOMENTUM = 0.5


class LinearClassifier(nn.Linear):
    """The paper's classifier, whose weights are learned by gradient descent."""

    def __init__(self, channels: int, people: int) -> None:
        super().__init__(channels, people, bias=False)
        nn.init.normal_(self.weight, std=0.001)

    def logits(self, vectors: Tensor, people: Tensor) -> Tensor:
        return self(vectors)

    @torch.no_grad()
    def imprint(self, vectors: Tensor, people: Tensor) -> None:
        """Point the weights of these people at their mean vectors."""
        length = IMPRINTED_LOGIT / vectors.norm(dim=1).mean()
        self.weight[people] = _means(vectors, people) * length

    def follow(self, vectors: Tensor, people: Tensor) -> None:
        """Nothing is left to do after a step, as the optimiser has moved the weights."""


class CentroidClassifier(nn.Module):
    """A cosine-margin softmax (Wang and others, CosFace, 2018) on a running mean of each person.

    A running mean is right from the first step, where learned weights need many epochs.
    """

    weight: Tensor

    def __init__(self, channels: int, people: int, scale: float, margin: float) -> None:
        super().__init__()
        self.scale, self.margin = scale, margin
        self.register_buffer("weight", torch.zeros(people, channels))

    def logits(self, vectors: Tensor, people: Tensor) -> Tensor:
        cosines = F.normalize(vectors) @ self.weight.T
        return self.scale * (cosines - self.margin * F.one_hot(people, len(self.weight)))

    @torch.no_grad()
    def imprint(self, vectors: Tensor, people: Tensor) -> None:
        """Set the centroids of these people to their mean vectors."""
        self.weight[people] = _means(vectors, people)

    @torch.no_grad()
    def follow(self, vectors: Tensor, people: Tensor) -> None:
        """Move the centroids of a batch's people toward their crops in it."""
        moved = _means(vectors, people).lerp(self.weight[people], CENTROID_MOMENTUM)
        self.weight[people] = F.normalize(moved)


def _means(vectors: Tensor, people: Tensor) -> Tensor:
    """For each of (N, C) vectors, the unit mean of all those of its person."""
    _, places = people.unique(return_inverse=True)
    sums = torch.zeros_like(vectors).index_add_(0, places, F.normalize(vectors))
    return F.normalize(sums)[places]
