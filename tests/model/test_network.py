import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from index.scoring.alignment import aligned_distances
from model.network import boxes
from model.network.architecture import Architecture
from model.network.regions import RegionBranch
from model.network.stripes import aligned_distance
from model.network.three_branch import ThreeBranchNetwork
from model.training.losses import proposal_loss
from model.training.recipe import load_recipe


def test_the_papers_recipe_has_the_papers_shapes():
    network = ThreeBranchNetwork(load_recipe("resnet50").network).eval()
    with torch.no_grad():
        _, feature_map = network.backbone(torch.zeros(1, 3, 256, 128))
        vectors, stripes, _ = network.describe(torch.zeros(1, 256, 128, 3))
    assert feature_map.shape == (1, 2048, 16, 8)
    assert sum(p.numel() for p in network.backbone.parameters()) == 23_508_032  # ResNet-50's
    assert (vectors.shape, stripes.shape) == ((1, 512), (1, 8, 128))


def test_a_size_that_the_backbone_cannot_take_is_refused():
    with pytest.raises(ValueError, match="multiples of 14"):
        Architecture("dinov2-small", 256, 128, 8, 8)


def test_anchors_have_the_papers_shapes_in_pixels():
    anchors = boxes.make_anchors(16, 8, aspect=0.5)
    width, height = (boxes.sizes(anchors[:3]) * torch.tensor([128, 256])).T
    assert (height / width).tolist() == pytest.approx([2, 1.5, 1])
    second_cell = anchors[boxes.ANCHORS_PER_CELL]
    assert ((second_cell[:2] + second_cell[2:]) / 2).tolist() == pytest.approx([1.5 / 8, 0.5 / 16])


def test_nms_merges_overlapping_boxes_and_keeps_separate_ones():
    found = torch.tensor([[[0, 0, 0.4, 0.4], [0, 0, 0.4, 0.5], [0.6, 0.6, 1, 1]]])
    kept, scores = boxes.suppress(found, torch.tensor([[0.9, 0.3, 0.5]]), keep=3, limit=0.5)
    assert scores[0].tolist() == pytest.approx([0.9, 0.5, 0])
    assert kept[0, :2].flatten().tolist() == pytest.approx([0, 0, 0.4, 0.425, 0.6, 0.6, 1, 1])


@given(st.integers(0, 3), st.integers(1, 4), st.integers(0, 2), st.integers(1, 2))
def test_roi_pooling_averages_the_cells_in_the_box(top, height, left, width):
    features = torch.randn(1, 3, 8, 4, generator=torch.Generator().manual_seed(0))
    box = torch.tensor([[[left / 4, top / 8, (left + width) / 4, (top + height) / 8]]])
    inside = features[..., top : top + height, left : left + width].repeat_interleave(8, dim=2)
    expected = F.adaptive_avg_pool2d(inside, (8, 1))[0, :, :, 0].T
    assert torch.allclose(boxes.roi_pool(features, box, 8)[0, 0], expected, atol=1e-4)


def test_the_proposal_network_learns_to_follow_a_box():
    torch.manual_seed(0)
    branch = RegionBranch(boxes.make_anchors(12, 6, 0.5), source=1, channels=32, keep=2)
    optimizer = torch.optim.Adam(branch.parameters(), 0.01)

    def scenes():
        corner = torch.rand(32, 2) * 0.45
        truth = torch.cat([corner, corner + 0.55], dim=1)
        down = boxes.bin_weights(truth[:, 1], truth[:, 3], 1, 12)
        across = boxes.bin_weights(truth[:, 0], truth[:, 2], 1, 6)
        return 20 * (down.mT @ across)[:, None], truth

    for _ in range(120):
        features, truth = scenes()
        optimizer.zero_grad()
        proposal_loss(branch(features).proposals, truth).backward()
        optimizer.step()
    features, truth = scenes()
    learned = boxes.overlap(branch(features).boxes[:, 0], truth).mean()
    central = boxes.overlap(torch.tensor([0.225, 0.225, 0.775, 0.775]), truth).mean()
    assert learned > central + 0.2


@given(st.integers(0, 1000), st.integers(2, 5))
def test_both_dmlis_find_the_cheapest_of_all_paths(seed, size):
    a, b = F.normalize(
        torch.randn(2, size, 6, generator=torch.Generator().manual_seed(seed)), dim=2
    )

    def cost(downs):
        rows = np.cumsum([0] + [step in downs for step in range(2 * size - 2)])
        return sum(math.tanh((a[i] - b[n - i]).norm() / 2) for n, i in enumerate(rows))

    cheapest = min(map(cost, itertools.combinations(range(2 * size - 2), size - 1)))
    assert aligned_distance(a, b).item() == pytest.approx(cheapest, abs=1e-4)
    assert aligned_distances(a.numpy(), b[None].numpy())[0] == pytest.approx(cheapest, abs=1e-4)
