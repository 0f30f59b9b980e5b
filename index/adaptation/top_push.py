"""Top-push distance learning (You, Wu, Li and Zheng, 2016).

It learns D(x, y) = (x − y)ᵀ M (x − y), which draws each matching pair together, and puts it a
margin ahead of the nearest other person.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import laplacian

from index.descriptors import Floats, Keys

Matrix = NDArray[np.floating]

BLOCK = 1024  # rows of the distance matrix that are held at once
FIRST_STEP = 0.1  # as a share of M's length
HALVINGS = 8


@dataclass(frozen=True)
class TopPush:
    points: Floats  # (N, D)
    people: Keys  # (N,)
    pairs: Keys  # (2, P): rows i and j of one person
    alpha: float = 0.9  # the weight of the push; the pull has the rest
    margin: float = 0.2  # ρ

    @classmethod
    def scaled(cls, points: Floats, people: Keys, pairs: Keys, *setting: float) -> Self:
        """With the points' variance as the unit of distance, so one margin suits all features."""
        centred = points - points.mean(axis=0)
        spread = max(float(np.square(centred).sum(axis=1).mean()) ** 0.5, 1e-12)
        return cls(centred / spread, people, pairs, *setting)

    def loss(self, metric: Matrix) -> tuple[float, Matrix]:
        """The mean over the pairs, and its gradient."""
        mapped = self.points @ square_root(metric)
        i, j = self.pairs
        rivals = self._nearest_strangers(mapped)
        own = np.square(mapped[i] - mapped[j]).sum(axis=1)
        pushes = own - np.square(mapped - mapped[rivals]).sum(axis=1)[i] + self.margin
        loss = (1 - self.alpha) * own + self.alpha * pushes.clip(min=0)

        # Σ w (xᵢ − xⱼ)(xᵢ − xⱼ)ᵀ is XᵀLX, where L is the Laplacian of the graph with those weights.
        pushed = self.alpha * (pushes > 0)
        weights = np.concatenate([1 - self.alpha + pushed, -pushed]).astype(self.points.dtype)
        edges = np.concatenate([i, i]), np.concatenate([j, rivals[i]])
        graph = sparse.csr_array((weights, edges), shape=(len(mapped),) * 2)
        gradient = self.points.T @ (laplacian(graph + graph.T) @ self.points)
        return float(loss.mean()), gradient / len(i)

    def descend(self) -> Iterator[Matrix]:
        """M after each projected gradient step from the identity, while steps lower the loss."""
        metric: Matrix = np.eye(self.points.shape[1], dtype=self.points.dtype)
        loss, gradient = self.loss(metric)
        rate = FIRST_STEP * np.linalg.norm(metric) / max(float(np.linalg.norm(gradient)), 1e-12)
        failures = 0
        while failures < HALVINGS:
            trial = nearest_semidefinite(metric - rate * gradient)
            trial_loss, trial_gradient = self.loss(trial)
            if trial_loss < loss:
                metric, loss, gradient, failures = trial, trial_loss, trial_gradient, 0
                rate *= 1.1
                yield metric
            else:
                rate, failures = rate / 2, failures + 1

    def _nearest_strangers(self, mapped: Matrix) -> Keys:
        halves, nearest = np.square(mapped).sum(axis=1) / 2, []
        for start in range(0, len(mapped), BLOCK):
            rows = slice(start, start + BLOCK)
            closeness = mapped[rows] @ mapped.T
            closeness -= halves
            closeness[self.people[rows, None] == self.people] = -np.inf
            nearest.append(closeness.argmax(axis=1))
        return np.concatenate(nearest)


def matching_pairs(people: Keys, views: Keys, most: int = 100_000) -> Keys:
    """(2, P): both ways round, each two rows of one person from different views; or a sample."""
    members = sparse.csr_array((np.ones(len(people)), (np.arange(len(people)), people)))
    pairs = np.array((members @ members.T).nonzero(), np.int64)
    pairs = pairs[:, views[pairs[0]] != views[pairs[1]]]
    return np.random.default_rng(0).permutation(pairs, axis=1)[:, :most]


def principal_directions(points: Floats, count: int) -> Floats:
    """PCA: (D, ≤count) unit columns, the one of most variance first."""
    centred = points - points.mean(axis=0)
    if len(points) < points.shape[1]:
        return np.linalg.svd(centred, full_matrices=False)[2][: min(count, len(points) - 1)].T
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]


def nearest_semidefinite(matrix: Matrix) -> Matrix:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(min=0) @ vectors.T


def square_root(metric: Matrix) -> Matrix:
    """The symmetric L with M = LᵀL: after that map, D is the squared Euclidean distance."""
    values, vectors = np.linalg.eigh(metric)
    return vectors * np.sqrt(values.clip(min=0)) @ vectors.T
