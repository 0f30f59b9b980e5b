"""k-reciprocal re-ranking (Zhong and others, 2017) for one query.

The graph is made on the spot from the query's nearest crops. So it keeps no state, respects
filters and deletions, and takes the same memory in any gallery.
"""

import numpy as np

from index.descriptors import Floats, Keys, Mask

GRAPH_SIZE = 400
K1, K2 = 20, 6
JACCARD_SHARE = 0.7
FADE = {0.12: 0, 0.22: 1, 0.62: 1, 0.74: 0}  # see `clustering`; chosen on validation identities


def rerank(query: Floats, vectors: Floats, scores: Floats) -> Floats:
    """New scores for (N, D) vectors that come best first. Those past the graph share nothing."""
    points = np.concatenate([query[None], vectors[:GRAPH_SIZE]])
    distances = np.maximum(1 - points @ points.T, 0)
    np.fill_diagonal(distances, -1)  # a point leads its own list, ahead of any copy of it
    neighbours = np.argsort(distances, axis=1)
    np.fill_diagonal(distances, 0)

    shared = np.zeros_like(scores)
    shared[:GRAPH_SIZE] = jaccard_similarities(distances, neighbours)[1:]
    share = JACCARD_SHARE * clustering(distances, neighbours)
    return np.asarray((1 - share) * scores + share * shared, np.float32)


def clustering(distances: Floats, neighbours: Keys) -> float:
    """1 where the people near point 0 have many crops each, fading to 0 where they have few.

    With a crop or two a person, neighbours are strangers, and sharing them is evidence of nothing.
    It shows in a point's K2-th neighbour being hardly nearer than one far down its list.
    Where it is nearer by far, the neighbours are near copies from one track, which add nothing.
    """
    far = min(10 * K2, len(neighbours) // 4)
    if far <= K2:
        return 0
    members = neighbours[0, : 5 * K1]
    near, distant = (distances[members, neighbours[members, k]] for k in (K2, far))
    ratio = np.median((near + 1e-6) / (distant + 1e-6))
    return float(np.interp(ratio, list(FADE), list(FADE.values())))


def jaccard_similarities(distances: Floats, neighbours: Keys) -> Floats:
    """How much of point 0's k-reciprocal set each point shares, from 0 to 1."""
    wide, narrow = _reciprocal(neighbours, K1), _reciprocal(neighbours, K1 // 2).astype(np.float32)
    # A member's narrow set joins when over 2/3 of it is in already.
    joins = wide & (3 * (wide.astype(np.float32) @ narrow.T) > 2 * narrow.sum(axis=1))
    members = wide | (joins.astype(np.float32) @ narrow > 0)

    weights = np.exp(-distances) * members
    weights /= weights.sum(axis=1, keepdims=True)
    # Each point takes the mean set of its K2 nearest. Only point 0's columns can be shared.
    columns = weights[neighbours[0, :K2]].any(axis=0)
    encoded = weights[:, columns][neighbours[:, :K2]].mean(axis=1)
    common = np.minimum(encoded, encoded[0]).sum(axis=1)
    return np.asarray(common / (2 - common), np.float32)


def _reciprocal(neighbours: Keys, k: int) -> Mask:
    near = np.zeros(neighbours.shape, bool)
    np.put_along_axis(near, neighbours[:, : k + 1], True, axis=1)
    return near & near.T
