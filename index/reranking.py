"""k-reciprocal re-ranking (Zhong and others, 2017) for one query.

The graph is made on the spot from the query's nearest crops. So it keeps no state, respects
filters and deletions, and takes the same memory in any gallery.
"""

import numpy as np

from index.descriptors import Floats, Keys, Mask

GRAPH_SIZE = 400
K1, K2 = 20, 6
JACCARD_SHARE = 0.7
FADE = {0.12: 0, 0.22: 1, 0.52: 1, 0.62: 0}  # see `clustering`


def shared_neighbours(query: Floats, vectors: Floats) -> tuple[float, Floats]:
    """The share of a score that Jaccard similarity deserves here, and each vector's similarity.

    The (N, D) vectors come nearest first. Those past the graph share nothing.
    """
    points = np.concatenate([query[None], vectors[:GRAPH_SIZE]])
    distances = np.maximum(1 - points @ points.T, 0)
    np.fill_diagonal(distances, 0)
    neighbours = _nearest_first(distances)

    shared = np.zeros(len(vectors), np.float32)
    shared[:GRAPH_SIZE] = jaccard_similarities(distances, neighbours)[1:]
    return JACCARD_SHARE * clustering(distances, neighbours), shared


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
    wide = _reciprocal(neighbours, K1)
    near = neighbours[:, : K1 // 2 + 1]
    narrow = np.take_along_axis(_reciprocal(neighbours, K1 // 2), near, axis=1)  # of `near`
    # A member's narrow set joins when over 2/3 of it is in already.
    points, member = np.divmod(np.flatnonzero(wide), len(wide))
    points, offered, real = points[:, None], near[member], narrow[member]
    joins = 3 * (wide[points, offered] & real).sum(axis=1) > 2 * real.sum(axis=1)
    pairs, places = np.nonzero(real & joins[:, None])
    members = wide.copy()
    members[points[pairs, 0], offered[pairs, places]] = True

    weights = np.exp(-distances) * members
    weights /= weights.sum(axis=1, keepdims=True)
    # Each point takes the mean set of its K2 nearest. Only point 0's columns can be shared.
    columns = weights[neighbours[0, :K2]].any(axis=0)
    encoded = weights[:, columns][neighbours[:, :K2]].mean(axis=1)
    common = np.minimum(encoded, encoded[0]).sum(axis=1)
    return np.asarray(common / (2 - common), np.float32)


def _nearest_first(distances: Floats) -> Keys:
    """`argsort` in a fraction of the time: sort the floats' bits, with the column in the lowest."""
    column = (1 << len(distances).bit_length()) - 1
    bits = distances.view(np.int32) & ~column | np.arange(len(distances), dtype=np.int32)
    np.fill_diagonal(bits, bits.diagonal() | ~column)  # a point leads its list, ahead of any copy
    bits.sort(axis=1)
    return (bits & column).astype(np.int64)


def _reciprocal(neighbours: Keys, k: int) -> Mask:
    near = np.zeros(neighbours.shape, bool)
    np.put_along_axis(near, neighbours[:, : k + 1], True, axis=1)
    return near & near.T
