from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.adaptation.site_transform import SiteTransform
from index.descriptors import Descriptors, unit
from index.engines.faiss_cpu import CpuIndex
from index.metrics.ranking import Labels, accuracy
from index.scoring import reranking
from index.scoring.alignment import aligned_distances, aligned_pairs, stripe_similarities
from index.scoring.search import Wanted
from service.evaluation.gallery import MemoryGallery
from service.evaluation.ranking import rankings


def gallery_of(crops, stripe_share=0.1):
    manifest = SimpleNamespace(stripe_share=stripe_share, calibration=None)
    index, cameras = CpuIndex(crops.vectors.shape[1]), [None] * len(crops)
    return MemoryGallery(index, manifest, crops, cameras, SiteTransform())


def searcher_of(*arguments):
    return gallery_of(*arguments).searcher


def crowd(people, crops, noise, seed=0):
    """A query for each person, and a gallery with `crops` of each."""
    rng = np.random.default_rng(seed)
    who = np.tile(np.arange(people), crops + 1)
    vectors = unit(rng.normal(size=(people, 48))[who] + noise * rng.normal(size=(len(who), 48)))
    everyone = Descriptors(vectors, unit(vectors.reshape(-1, 8, 6)))
    return everyone[:people], everyone[people:]


def measured(queries, gallery, rerank):
    names = (np.arange(len(gallery)) % len(queries)).astype(str)
    ranked = rankings(gallery_of(gallery), queries, rerank, lambda _: None)
    asked = Labels(names[: len(queries)], np.full(len(queries), "1"))
    return accuracy(ranked, asked, Labels(names, np.full(len(gallery), "2")))


def test_alignment_forgives_a_crop_that_slid():
    body = np.eye(16, dtype=np.float32)
    same, slid, shuffled, other = stripe_similarities(
        body[:8], np.stack([body[:8], body[1:9], body[:8][::-1], body[8:]])
    )
    assert (same, other) == pytest.approx((1, 0), abs=1e-3)
    assert slid > 0.8 > 0.3 > shuffled


@given(st.integers(0, 99))
def test_alignment_finds_the_cheapest_of_all_paths(seed):
    first, second = unit(np.random.default_rng(seed).normal(size=(2, 5, 3)))
    costs = np.tanh(np.linalg.norm(first[:, None] - second, axis=2) / 2)
    rows = [np.cumsum([0, *np.isin(range(8), downs)]) for downs in combinations(range(8), 4)]
    cheapest = min(costs[i, np.arange(9) - i].sum() for i in rows)
    assert aligned_distances(first, second[None]) == pytest.approx([cheapest], abs=1e-4)
    path = aligned_pairs(first, second)
    assert sum(costs[pair] for pair in path) == pytest.approx(cheapest, abs=1e-4)


def test_stripes_reorder_the_shortlist():
    body = np.eye(16, dtype=np.float32)
    query = Descriptors(body[:1], body[None, :8])
    gallery = Descriptors(unit(body[0] + [[0.1], [0.2]] * body[1]), np.stack([body[8:], body[:8]]))
    for share, order in ((0, [0, 1]), (0.3, [1, 0])):
        searcher = searcher_of(gallery, share)
        assert searcher.search(query, Wanted(2)).keys.tolist() == order


@given(st.integers(0, 99), st.integers(2, 60))
def test_a_walk_steps_only_between_reciprocal_neighbours(seed, count):
    points = unit(np.random.default_rng(seed).normal(size=(count, 5)))
    order = np.argsort(1 - points @ points.T, axis=1)
    step = 1e-4 * np.eye(count)
    for i, j in combinations(range(count), 2):
        ranks = list(order[i]).index(j), list(order[j]).index(i)
        if max(ranks) <= 20:
            step[i, j] = step[j, i] = np.exp(-sum(ranks) / 4)
    step = (np.eye(count) + step / step.sum(axis=1, keepdims=True)) / 2
    assert reranking.walks(order) == pytest.approx(np.linalg.matrix_power(step, 16), abs=1e-4)


def test_neighbours_come_nearest_first_with_each_point_ahead_of_its_copies():
    distances = np.random.default_rng(0).choice(np.float32([0, 0.01, 0.3, 1.5]), (401, 401))
    np.fill_diagonal(distances, 0)
    expected = np.argsort(distances - np.eye(401), axis=1, kind="stable")
    assert (reranking._nearest_first(distances) == expected).all()


def test_reranking_helps_where_people_have_many_crops():
    scene = crowd(people=40, crops=15, noise=1.0)
    assert measured(*scene, True).mean_ap > measured(*scene, False).mean_ap + 1


@pytest.mark.parametrize(("people", "crops"), [(15, 1), (60, 1), (60, 2), (250, 2)])
def test_reranking_does_no_harm_where_they_have_few(people, crops):
    scene = crowd(people, crops, noise=0.9)
    assert measured(*scene, True).cmc[0] >= measured(*scene, False).cmc[0] - 1


@pytest.mark.parametrize(("ratio", "weight"), [(0.11, 1), (0.44, 1), (0.72, 0), (0.77, 0)])
def test_reranking_fades_out_at_the_clustering_of_real_sparse_galleries(ratio, weight):
    """Ratios in Market-1501: the extremes with all of a person's crops, then with two and one."""
    neighbours = np.tile(np.arange(301), (301, 1))
    distances = np.where(neighbours <= reranking.CLUSTER, ratio, 1)
    assert reranking.clustering(distances, neighbours) == weight


def test_a_long_track_keeps_the_support_of_the_crop_that_it_copies():
    queries, gallery = crowd(people=40, crops=15, noise=0.8)
    query = queries.vectors[0]
    vectors = gallery.vectors[np.argsort(-(gallery.vectors @ query))]
    frames = unit(vectors[0] + 0.01 * np.random.default_rng(0).normal(size=(50, 48)))
    shares = reranking.support(query, np.concatenate([frames, vectors[1:]]))
    assert shares[:50].min() > 0.8 > 0.2 > np.median(shares)


def test_reranking_raises_no_score_and_leaves_the_same_picture_first():
    _, gallery = crowd(people=40, crops=15, noise=1.0)
    searcher = searcher_of(gallery)
    for row in range(20):
        plain, reranked = (
            searcher.search(gallery[row : row + 1], Wanted(600, rerank=rerank))
            for rerank in (False, True)
        )
        before, after = (each.scores[np.argsort(each.keys)] for each in (plain, reranked))
        assert (after <= before + 1e-6).all()
        assert (after < before - 0.1).any()
        assert (reranked.keys[0], reranked.scores[0]) == (row, pytest.approx(1, abs=0.01))


def test_several_pictures_do_better_than_one():
    _, everyone = crowd(people=40, crops=4, noise=1.3)
    searcher = searcher_of(everyone[120:])

    def found(pictures):
        asked = (everyone[person + 40 * np.arange(pictures)] for person in range(40))
        return sum(searcher.search(q, Wanted(1)).keys[0] == n for n, q in enumerate(asked))

    assert found(3) > found(1) + 5


@given(st.integers(1, 30), st.integers(1, 40), st.booleans())
def test_any_gallery_gives_finite_scores_best_first(size, top_k, rerank):
    queries, gallery = crowd(people=2, crops=size, noise=size % 2)  # no noise: crops are copies
    ranking = searcher_of(gallery).search(queries[:1], Wanted(top_k, rerank=rerank))
    assert len(set(ranking.keys)) == min(top_k, 2 * size)
    assert (np.diff(ranking.scores) <= 0).all()
    assert (np.abs(ranking.scores) <= 1 + 1e-6).all()
