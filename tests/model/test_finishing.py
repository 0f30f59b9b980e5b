import pytest
import torch
from torch.nn import functional as F

from model.network.architecture import Architecture
from model.network.three_branch import ThreeBranchNetwork
from model.training import finishing
from model.training.crops import Crops
from model.training.validation import Necks, mean_average_precision


def lit_unevenly(people, crops):
    """Necks in place of pixels. The first four numbers follow the light, not the person."""
    who = torch.arange(people).repeat_interleave(crops)
    necks = torch.randn(people, 464)[who] + 0.5 * torch.randn(len(who), 464)
    necks[:, :4] = 20 * torch.randn(len(who), 4)
    return Crops(necks, who, torch.arange(len(who)))


def test_whitening_damps_what_varies_within_a_person(monkeypatch):
    def as_necks(_, rows):
        return Necks(rows[:, :384], rows[:, 384:400], rows[:, 400:].reshape(-1, 8, 8))

    def accuracy(crops):
        necks = as_necks(network, crops.pixels)
        vectors = F.normalize(network.join(necks.whole, necks.region) @ network.projection)
        return mean_average_precision(vectors @ vectors.T, crops)

    torch.manual_seed(0)
    monkeypatch.setattr(finishing, "extract", as_necks)
    shape = Architecture("dinov2-small", 56, 28, stripe_channels=8, region_channels=16, blocks=1)
    network, others = ThreeBranchNetwork(shape), lit_unevenly(30, 4)
    assert accuracy(others) < 50
    finishing.finish(network, lit_unevenly(100, 6), {"held out": lit_unevenly(20, 4)})
    assert accuracy(others) == pytest.approx(100, abs=2)
