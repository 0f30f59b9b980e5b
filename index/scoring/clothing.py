"""The colours of a person's clothes, read from their vector by a linear map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from index.descriptors import Floats, Mask

PARTS = ("upper", "lower")
SYNONYMS = {"gray": "grey"}
LEAST_CHANCE = 0.25  # for a crop to count as having a colour
PENALTY = 3e-4  # on the squared weights
FOLDS = 5
LEAST_PEOPLE, LEAST_PRECISION = 12, 0.75  # for a colour to be offered


@dataclass(frozen=True)
class Colours:
    """A softmax over the colours of one part of the body."""

    names: list[str]
    offered: list[str]  # those that were found well enough to search by
    weights: Floats  # (colours, D + 1); the last column is the bias

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> Self:
        return cls(saved["names"], saved["offered"], np.array(saved["weights"], np.float32))

    def saved(self) -> dict[str, Any]:
        return vars(self) | {"weights": self.weights.astype(float).round(3).tolist()}

    def chances(self, vectors: Floats, colour: str) -> Floats:
        """That each of (N, D) vectors shows this colour. A zero vector shows none."""
        logits = vectors @ self.weights[:, :-1].T + self.weights[:, -1]
        return softmax(logits, axis=1)[:, self.names.index(colour)] * vectors.any(axis=1)

    def direction(self, colour: str) -> Floats:
        """The vectors that lie furthest along it are the likeliest to show the colour."""
        return self.weights[self.names.index(colour), :-1] - self.weights[:, :-1].mean(axis=0)

    @classmethod
    def learn(
        cls, vectors: Floats, colours: NDArray[np.str_], people: NDArray[np.str_]
    ) -> tuple[Self, dict[str, float]]:
        """Also gives each colour's precision, among held-out people, in its likeliest crops."""
        names, classes = np.unique(colours, return_inverse=True)
        folds = np.unique(people, return_inverse=True)[1] % FOLDS
        chances = np.empty((len(vectors), len(names)), np.float32)
        for fold in range(FOLDS):
            model = cls(
                [*names], [], _fit(vectors[folds != fold], classes[folds != fold], len(names))
            )
            for number, name in enumerate(names.tolist()):
                chances[folds == fold, number] = model.chances(vectors[folds == fold], name)
        precisions, offered = {}, []
        for number, name in enumerate(names.tolist()):
            own: Mask = classes == number
            likeliest = np.argsort(-chances[:, number])[: max(1, np.count_nonzero(own) // 3)]
            precisions[name] = float(own[likeliest].mean())
            if precisions[name] >= LEAST_PRECISION and len(set(people[own])) >= LEAST_PEOPLE:
                offered.append(name)
        return cls(names.tolist(), offered, _fit(vectors, classes, len(names))), precisions


def _fit(vectors: Floats, classes: NDArray[np.intp], count: int) -> Floats:
    """Multinomial logistic regression."""
    inputs, targets = np.c_[vectors, np.ones(len(vectors))], np.eye(count)[classes]

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = flat.reshape(count, -1)
        logs = log_softmax(inputs @ weights.T, axis=1)
        value = -(logs * targets).sum() / len(inputs) + PENALTY * flat @ flat / 2
        gradient = (np.exp(logs) - targets).T @ inputs / len(inputs) + PENALTY * weights
        return value, gradient.ravel()

    found = minimize(loss, np.zeros(count * inputs.shape[1]), jac=True, method="L-BFGS-B")
    return np.asarray(found.x.reshape(count, -1), np.float32)
