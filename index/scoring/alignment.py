"""DMLI (Luo and others, "AlignedReID++", 2019): compare stripes that have slid up or down."""

import math

import numpy as np

from index.descriptors import Descriptors, Floats

UNRELATED_COST = math.tanh(math.sqrt(2) / 2)  # of two stripes at right angles


def aligned_scores(query: Descriptors, gallery: Descriptors, stripe_share: float) -> Floats:
    """One query against N crops: the vectors' cosine, mixed with the stripes' similarity."""
    scores = gallery.vectors @ query.vectors[0]
    if stripe_share:
        stripes = stripe_similarities(query.stripes[0], gallery.stripes)
        shown = scores != 0  # a picture that shows nobody has a zero vector, and matches nothing
        scores = (1 - stripe_share) * scores + stripe_share * stripes * shown
    return np.asarray(scores.clip(-1, 1), np.float32)


def aligned_distances(query: Floats, gallery: Floats) -> Floats:
    """(S, C) against (N, S, C) unit stripes → (N,) costs of the cheapest path, right or down."""
    return np.asarray(_path_costs(query, gallery)[-1, -1])


def aligned_pairs(first: Floats, second: Floats) -> list[tuple[int, int]]:
    """The cheapest path itself, between two crops' (S, C) stripes."""
    if not len(first):
        return []
    costs = _path_costs(first, second[None])[..., 0]
    path = [(len(first) - 1, len(second) - 1)]
    while any(path[-1]):
        i, j = path[-1]
        path.append(min((s for s in ((i - 1, j), (i, j - 1)) if min(s) >= 0), key=costs.item))
    return path[::-1]


def stripe_similarities(query: Floats, gallery: Floats) -> Floats:
    """DMLI on the scale of a cosine: 1 for the query's own stripes, near 0 for unrelated ones.

    A path has to leave the diagonal, so a crop's distance to itself is not 0. It is taken off.
    """
    excess = aligned_distances(query, gallery) - aligned_distances(query, query[None])
    return np.asarray(1 - np.maximum(excess, 0) / (len(query) * UNRELATED_COST), np.float32)


def _path_costs(query: Floats, gallery: Floats) -> Floats:
    """(S, S, N): the cheapest path's cost from the top pair of stripes to each pair."""
    count, stripes, channels = gallery.shape
    cosines = (query @ gallery.reshape(-1, channels).T).reshape(len(query), count, stripes)
    costs = np.tanh(np.sqrt(np.maximum(2 - 2 * cosines, 0)) / 2).transpose(0, 2, 1)
    # A path enters a row at some column and then runs along it, so a row needs no inner loop.
    paths = costs.cumsum(axis=1)
    for i in range(1, len(query)):
        paths[i] += np.minimum.accumulate(paths[i - 1] - paths[i] + costs[i])
    return np.asarray(paths)
