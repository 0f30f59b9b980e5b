"""What the network is trained to lower."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.architecture import STRIPES
from model.network.boxes import overlap
from model.network.regions import Proposals
from model.network.stripes import aligned_distance
from model.network.three_branch import Features, ThreeBranchNetwork
from model.training.recipe import Loss
from model.training.splicing import UPPER_SHARE
from model.training.validation import Necks

POSITIVE_OVERLAP = 0.5
IMPRINTED_LOGIT = 11  # for a crop that points exactly along its person's mean


def pairwise_distances(vectors: Tensor) -> Tensor:
    squares = vectors.square().sum(dim=1)
    return (squares[:, None] + squares - 2 * vectors @ vectors.T).clamp(min=1e-6).sqrt()


def mine(distances: Tensor, people: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each anchor's farthest positive, nearest negative and nearest positive, as batch rows."""
    same = people[:, None] == people
    itself = torch.eye(len(people), dtype=torch.bool, device=people.device)
    return (
        distances.masked_fill(~same, -torch.inf).argmax(dim=1),
        distances.masked_fill(same, torch.inf).argmin(dim=1),
        distances.masked_fill(~same | itself, torch.inf).argmin(dim=1),
    )


def triplet(positive: Tensor, negative: Tensor, margin: float) -> Tensor:
    """The hinge at `margin`, or the soft margin when that is 0 (Hermans and others, 2017)."""
    gap = positive - negative
    return (F.relu(gap + margin) if margin else F.softplus(gap)).mean()


def proposal_loss(proposals: Proposals, truth: Tensor) -> Tensor:
    """Anchors near the known (B, 4) box learn to move onto it, and to score their overlap."""
    truth = truth[:, None]
    fit = overlap(proposals.anchors, truth)
    positive = (fit >= POSITIVE_OVERLAP) | (fit == fit.amax(dim=1, keepdim=True))
    quality = overlap(proposals.boxes.detach(), truth) * positive
    scoring = F.binary_cross_entropy_with_logits(proposals.logits, quality)
    errors = (proposals.boxes - truth).abs().sum(dim=2)
    return scoring + (errors * positive).sum() / positive.sum()


class Objective(nn.Module):
    """The loss's terms, and the three classifiers that exist only for it."""

    def __init__(self, network: ThreeBranchNetwork, people: int, settings: Loss) -> None:
        super().__init__()
        self.settings = settings
        shape = network.architecture
        self.whole = nn.Linear(network.backbone.channels, people, bias=False)
        self.stripes = nn.Linear(STRIPES * shape.stripe_channels, people, bias=False)
        self.regions = nn.Linear(shape.region_channels, people, bias=False)
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.001)

    @torch.no_grad()
    def imprint(self, necks: Necks, people: Tensor) -> None:
        """Point each classifier at its people's means, so that a trained start isn't unlearnt."""
        for classifier, vectors in (
            (self.whole, necks.whole),
            (self.stripes, necks.stripes.flatten(1)),
            (self.regions, necks.region),
        ):
            means = F.normalize(torch.zeros_like(classifier.weight).index_add_(0, people, vectors))
            classifier.weight.copy_(means * IMPRINTED_LOGIT / vectors.norm(dim=1).mean())

    def forward(self, features: Features, halves: Tensor, boxes: Tensor) -> dict[str, Tensor]:
        """The weighted terms, by name. Their sum is the loss.

        `halves` is (2, B): the person in each crop's upper half, and the one in its lower half.
        """
        people = halves[0] * self.whole.out_features + halves[1]
        settings = self.settings
        whole = settings.radius * F.normalize(features.whole) if settings.radius else features.whole
        distances = pairwise_distances(whole)
        rows = torch.arange(len(people), device=people.device)
        positive, negative, nearest = mine(distances.detach(), people)

        def identity(logits: Tensor) -> Tensor:
            upper, lower = (
                F.cross_entropy(logits, half, label_smoothing=settings.smoothing) for half in halves
            )
            return torch.lerp(lower, upper, UPPER_SHARE)

        def aligned(stripes: Tensor) -> Tensor:
            # As in AlignedReID, the global distance picks the triplets for every branch.
            pairs = aligned_distance(stripes, stripes[torch.stack([positive, negative])])
            return triplet(pairs[0], pairs[1], settings.margin)

        return {
            "identity": identity(self.whole(features.whole_neck)),
            "triplet": triplet(
                distances[rows, positive], distances[rows, negative], settings.margin
            ),
            "intra_class": settings.intra_class * distances[rows, nearest].mean(),
            "stripes": settings.stripes
            * (identity(self.stripes(features.stripes.flatten(1))) + aligned(features.stripes)),
            "regions": settings.regions
            * (identity(self.regions(features.region_neck)) + aligned(features.regions.stripes)),
            "proposals": bool(settings.regions) * proposal_loss(features.regions.proposals, boxes),
        }
