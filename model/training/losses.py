"""What the network is trained to lower."""

from itertools import starmap

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from model.network.architecture import STRIPES
from model.network.boxes import overlap
from model.network.regions import Proposals
from model.network.stripes import aligned_distance
from model.network.three_branch import Features, ThreeBranchNetwork
from model.training.classifiers import CentroidClassifier, LinearClassifier
from model.training.recipe import Loss
from model.training.splicing import UPPER_SHARE
from model.training.validation import Necks

POSITIVE_OVERLAP = 0.5
TEMPERATURE = 0.07  # of the contrastive term

Classifier = LinearClassifier | CentroidClassifier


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


def contrastive(vectors: Tensor, people: Tensor) -> Tensor:
    """Each crop has to pick its person's other crops from the batch (Khosla and others, 2020)."""
    vectors = F.normalize(vectors)
    itself = torch.eye(len(people), dtype=torch.bool, device=people.device)
    chances = (vectors @ vectors.T / TEMPERATURE).masked_fill(itself, -torch.inf).log_softmax(dim=1)
    return -chances[(people[:, None] == people) & ~itself].mean()


class Objective(nn.Module):
    """The loss's terms, and a classifier for each of the three branches."""

    def __init__(self, network: ThreeBranchNetwork, owners: Tensor, settings: Loss) -> None:
        """`owners` gives the person of each view: of each person as one camera sees them."""
        super().__init__()
        self.settings, self.people = settings, int(owners.max()) + 1

        def classifier(channels: int) -> Classifier:
            if settings.classifier == "linear":
                return LinearClassifier(channels, owners, settings.smoothing)
            scale, margin = settings.cosine_scale, settings.cosine_margin
            return CentroidClassifier(channels, owners, scale, margin)

        shape = network.architecture
        self.whole = classifier(network.backbone.channels)
        self.stripes = classifier(STRIPES * shape.stripe_channels)
        self.regions = classifier(shape.region_channels)

    def imprint(self, necks: Necks, views: Tensor) -> None:
        """Point each classifier at its people's means, so that a trained start isn't unlearnt."""
        for classifier, vectors in self._inputs(necks):
            classifier.imprint(vectors, views)

    def follow(self, features: Features, halves: Tensor) -> None:
        """Show the classifiers a batch's crops after its step, less those of spliced people."""
        real = halves[0] == halves[1]
        for classifier, vectors in self._inputs(Necks.of(features)):
            classifier.follow(vectors[real], halves[0, real])

    def forward(
        self, features: Features, halves: Tensor, boxes: Tensor, rivals: slice
    ) -> dict[str, Tensor]:
        """The weighted terms, by name. Their sum is the loss.

        `halves` is (2, B): the view in each crop's upper half, and the one in its lower half.
        `rivals` are the people of the batch's data set, among whom the classifiers choose.
        """
        people = self.whole.owners[halves[0]] * self.people + self.whole.owners[halves[1]]
        settings = self.settings
        whole = settings.radius * F.normalize(features.whole) if settings.radius else features.whole
        distances = pairwise_distances(whole)
        rows = torch.arange(len(people), device=people.device)
        positive, negative, nearest = mine(distances.detach(), people)

        def identity(classifier: Classifier, vectors: Tensor) -> Tensor:
            upper, lower = (classifier.loss(vectors, half, rivals) for half in halves)
            loss = torch.lerp(lower, upper, UPPER_SHARE)
            return loss + settings.contrastive * contrastive(vectors, people)

        def aligned(stripes: Tensor) -> Tensor:
            # As in AlignedReID, the global distance picks the triplets for every branch.
            pairs = aligned_distance(stripes, stripes[torch.stack([positive, negative])])
            return triplet(pairs[0], pairs[1], settings.margin)

        of_whole, of_stripes, of_regions = starmap(identity, self._inputs(Necks.of(features)))
        return {
            "identity": of_whole,
            "triplet": settings.triplet
            * triplet(distances[rows, positive], distances[rows, negative], settings.margin),
            "intra_class": settings.intra_class * distances[rows, nearest].mean(),
            "stripes": settings.stripes * (of_stripes + aligned(features.stripes)),
            "regions": settings.regions * (of_regions + aligned(features.regions.stripes)),
            "proposals": bool(settings.regions) * proposal_loss(features.regions.proposals, boxes),
        }

    def _inputs(self, necks: Necks) -> list[tuple[Classifier, Tensor]]:
        return [
            (self.whole, necks.whole),
            (self.stripes, necks.stripes.flatten(1)),
            (self.regions, necks.region),
        ]
