"""Re-ranking by k-reciprocal neighbours (Zhong and others, 2017), for one query.

The graph is made on the spot from the query's nearest crops. So it keeps no state, respects
filters and deletions, and takes the same memory in any gallery. Where the paper expands each
crop's set by fixed rules, we walk the graph, which follows a person from one view to the next.
"""

import numpy as np

from index.descriptors import Floats, Keys

GRAPH_SIZE = 300
K = 20
EDGE_DECAY = 4  # an edge weakens e-fold as the ranks that its ends give each other add up to this
DOUBLINGS = 4  # a walk has 2⁴ steps
NEAR_COPY = 0.08  # of the query's mean distance to the graph
MOST_COPIES = 3
LEAST_SUPPORT = 0.1
CLUSTER = 6  # crops
FADE = {0.58: 1, 0.68: 0}  # see `clustering`


def support(query: Floats, vectors: Floats) -> Floats:
    """The share of its score that each vector keeps, by how much company it shares with the query.

    The (N, D) vectors come nearest first. The last share, at N, is that of any crop beyond them.
    """
    points = np.concatenate([query[None], vectors[:GRAPH_SIZE]])
    distances = np.maximum(1 - points @ points.T, 0)
    np.fill_diagonal(distances, 0)
    nodes = _without_copies(distances)
    stand_ins = distances[1:, nodes].argmin(axis=1)
    distances = distances[nodes[:, None], nodes]
    neighbours = _nearest_first(distances)

    shared = np.zeros(len(vectors) + 1, np.float32)
    weight = (1 - LEAST_SUPPORT) * clustering(distances, neighbours)
    if weight:
        roots = np.sqrt(walks(neighbours))
        shared[: len(stand_ins)] = np.square(roots @ roots[0])[stand_ins]
    if not shared.any():  # nobody counts the query among their neighbours
        return shared + 1
    return np.asarray(1 - weight + weight * shared / shared.max(), np.float32)


def clustering(distances: Floats, neighbours: Keys) -> float:
    """1 where the people near point 0 have many crops each, fading to 0 where they have few.

    With a crop or two a person, neighbours are strangers, and sharing them is evidence of nothing.
    It shows in a point's CLUSTER-th neighbour being hardly nearer than one far down its list.
    """
    far = min(10 * CLUSTER, len(neighbours) // 4)
    if far <= CLUSTER:
        return 0
    members = neighbours[0, : 5 * K]
    near, distant = (distances[members, neighbours[members, k]] for k in (CLUSTER, far))
    ratio = np.median((near + 1e-6) / (distant + 1e-6))
    return float(np.interp(ratio, list(FADE), list(FADE.values())))


def walks(neighbours: Keys) -> Floats:
    """(N, N): the chance that a walk from each point ends at each other.

    Every step stays put half the time, and otherwise goes to a k-reciprocal neighbour.
    """
    nearest = neighbours[:, 1 : K + 1]
    liking = np.zeros(neighbours.shape, np.float32)
    np.put_along_axis(liking, nearest, np.exp(-(1 + np.arange(nearest.shape[1])) / EDGE_DECAY), 1)
    edges = liking * liking.T
    np.fill_diagonal(edges, 1e-4)  # for a point with no other edge
    chances = (np.eye(len(edges), dtype=np.float32) + edges / edges.sum(axis=1, keepdims=True)) / 2
    for _ in range(DOUBLINGS):
        chances *= chances > 1e-9  # products of smaller ones are subnormal, and slow
        chances = chances @ chances
    return np.asarray(chances)


def _without_copies(distances: Floats) -> Keys:
    """A track's frames would fill each other's lists, and so cut the track off from the graph."""
    copies = np.tril(distances < NEAR_COPY * distances[0].mean(), -1)
    return np.flatnonzero(np.count_nonzero(copies, axis=1) < MOST_COPIES)


def _nearest_first(distances: Floats) -> Keys:
    """`argsort` in a fraction of the time: sort the floats' bits, with the column in the lowest."""
    column = (1 << len(distances).bit_length()) - 1
    bits = distances.view(np.int32) & ~column | np.arange(len(distances), dtype=np.int32)
    np.fill_diagonal(bits, bits.diagonal() | ~column)  # a point leads its list, ahead of any copy
    bits.sort(axis=1)
    return (bits & column).astype(np.int64)
