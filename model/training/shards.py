"""A transformer's pass over a batch on the CPU, in shards that run side by side.

Threads that share one batch wait for each other after every operation, and the batch outgrows
their caches. A backbone with batch norm can't be split like this: its crops depend on each other.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from model.network.three_branch import Features, ThreeBranchNetwork

SHARD = 16  # crops


class Shards:
    def __init__(self, network: ThreeBranchNetwork, batch: int, precision: torch.dtype | None):
        self._network, self._precision = network, precision
        self._weights = [p for p in network.backbone.parameters() if p.requires_grad]
        self._threads = torch.get_num_threads()
        workers = min(self._threads, -(-batch // SHARD))
        self._pool = ThreadPoolExecutor(workers, "shard", _use_threads, (self._threads // workers,))

    def forward(self, pixels: Tensor) -> Features:
        self._shards = list(self._pool.map(self._encode, pixels.split(SHARD)))
        torch.set_num_threads(self._threads)  # the workers' setting leaks into later threads
        self._joined = [
            torch.cat(p).detach().requires_grad_() for p in zip(*self._shards, strict=True)
        ]
        return self._network.branch(*self._joined)

    def map(
        self, encode: Callable[[Tensor], tuple[Tensor, Tensor]], pixels: Tensor
    ) -> list[Tensor]:
        """Another backbone's outputs, which need no gradient."""
        return [
            torch.cat(p) for p in zip(*self._pool.map(encode, pixels.split(SHARD)), strict=True)
        ]

    def backward(self) -> None:
        """Carry the loss's gradients, which have reached the branches, through the backbone."""
        arrived = zip(
            *(part.grad.split(SHARD) for part in self._joined if part.grad is not None), strict=True
        )
        shares = self._pool.map(self._gradients, self._shards, arrived)
        for weight, (total, *rest) in zip(self._weights, zip(*shares, strict=True), strict=True):
            for share in rest:  # in a fixed order, so that a seed gives one result
                total += share
            weight.grad = total.contiguous()

    def _encode(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", self._precision, enabled=self._precision is not None):
            return self._network.encode(pixels)

    def _gradients(
        self, outputs: tuple[Tensor, ...], arrived: tuple[Tensor, ...]
    ) -> tuple[Tensor, ...]:
        return torch.autograd.grad(outputs, self._weights, arrived)


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count, so it has to come first
    torch.set_num_threads(count)
