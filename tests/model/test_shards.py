import torch

from model.network.architecture import Architecture
from model.network.three_branch import ThreeBranchNetwork
from model.training.shards import Shards


def test_shards_give_the_gradients_of_the_whole_batch():
    torch.manual_seed(0)
    shape = Architecture("dinov2-small", 56, 28, stripe_channels=8, region_channels=16, blocks=1)
    network, pixels = ThreeBranchNetwork(shape), 255 * torch.rand(40, 56, 28, 3)
    weights = [p for p in network.backbone.parameters() if p.requires_grad]
    aim = torch.randn(40, 384)

    def loss(features):
        return (features.whole_neck * aim).sum() + features.stripes.square().sum()

    expected = torch.autograd.grad(loss(network(pixels)), weights)
    shards = Shards(network, len(pixels), None)
    loss(shards.forward(pixels)).backward()
    shards.backward()
    for weight, gradient in zip(weights, expected, strict=True):
        torch.testing.assert_close(weight.grad, gradient, rtol=1e-3, atol=1e-2)
