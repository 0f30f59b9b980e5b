from itertools import islice, pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.adaptation.top_push import TopPush, matching_pairs, principal_directions, square_root
from index.adaptation.two_cameras import Camera, TwoCameras
from tests.sites import site


def problem(seed):
    rng = np.random.default_rng(seed)
    people, views = np.repeat(np.arange(5), 3), np.tile([0, 1, 1], 5)
    root = rng.normal(size=(4, 4))
    pairs = matching_pairs(people, views)
    return TopPush(rng.normal(size=(15, 4)), people, pairs, 0.7, 0.5), root @ root.T + np.eye(4)


def test_pairs_are_one_person_in_two_views():
    people, views = np.array([3, 3, 3, 7, 7, 9]), np.array([0, 1, 1, 0, 0, 1])
    assert sorted(map(tuple, matching_pairs(people, views).T)) == [(0, 1), (0, 2), (1, 0), (2, 0)]


@given(st.integers(0, 999))
def test_the_loss_is_the_papers(seed):
    task, metric = problem(seed)
    x = task.points
    d = {(i, j): (x[i] - x[j]) @ metric @ (x[i] - x[j]) for i, j in permutations(range(15), 2)}
    terms = [
        0.3 * d[i, j]
        + 0.7 * max(0, d[i, j] - min(d[i, k] for k in range(15) if k // 3 != i // 3) + 0.5)
        for i, j in task.pairs.T
    ]
    assert task.loss(metric)[0] == pytest.approx(np.mean(terms))


@given(st.integers(0, 999))
def test_the_gradient_agrees_with_finite_differences(seed):
    task, metric = problem(seed)
    step = np.random.default_rng(seed).normal(size=(4, 4))
    step = 1e-7 * (step + step.T)
    rise = (task.loss(metric + step)[0] - task.loss(metric - step)[0]) / 2
    assert np.sum(task.loss(metric)[1] * step) == pytest.approx(rise, rel=1e-4, abs=1e-12)


@given(st.integers(0, 999))
def test_every_step_lowers_the_loss_and_stays_semidefinite(seed):
    task, _ = problem(seed)
    metrics = [np.eye(4), *islice(task.descend(), 25)]
    assert len(metrics) > 5
    assert all(a > b for a, b in pairwise(task.loss(metric)[0] for metric in metrics))
    for metric in metrics:
        assert np.linalg.eigvalsh(metric).min() > -1e-9
        assert square_root(metric).T @ square_root(metric) == pytest.approx(metric, abs=1e-9)


@pytest.mark.parametrize("count", [6, 60])
def test_pca_finds_the_long_axis_with_few_points_or_many(count):
    points = 5 + np.random.default_rng(0).normal(size=(count, 9)) * [1, 1, 99, *[1] * 6]
    directions = principal_directions(points, 3)
    assert abs(directions[2, 0]) > 0.99
    assert directions.T @ directions == pytest.approx(np.eye(3), abs=1e-9)


def test_the_protocol_on_a_case_worked_by_hand():
    """People 4 to 7 are tested. The query of 5 lies nearer to 6 and 7 than to 5."""
    gallery = Camera(10 * np.arange(8, dtype=np.float32)[:, None], np.arange(8))
    queries = gallery._replace(samples=gallery.samples + 16 * (gallery.people == 5)[:, None])
    (curves,) = TwoCameras(gallery, queries, cap=1, single_shot=False).run([np.arange(8)])
    assert curves["Euclidean"].tolist() == [75, 75, 100, 100]


def test_top_push_beats_euclid_and_several_shots_beat_one():
    crops = site(people=80, nuisance=3, crops=9)
    a, b = (
        Camera(c.described.vectors, c.people) for c in (crops[crops.views == v] for v in (0, 1))
    )

    def firsts(cap=9, single_shot=False):
        (curves,) = TwoCameras(a, b, cap, single_shot).run([np.arange(80)])
        return curves["Euclidean"][0], curves["Top-push"][0]

    plain, learned = firsts()
    assert learned > plain + 10
    assert firsts(single_shot=True)[0] < plain - 5
    assert firsts(cap=1)[0] < plain - 5
