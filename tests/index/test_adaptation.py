from dataclasses import replace

import numpy as np
import pytest

from index.adaptation.metric_learning import adapt
from index.adaptation.site_transform import Metric, SiteTransform
from index.adaptation.whitening import whiten
from index.descriptors import unit
from index.looks import Looks
from tests.sites import SIZE, rank_1, site


@pytest.mark.parametrize("wrong", [0, 0.1])
def test_a_metric_helps_people_that_it_has_not_seen(wrong):
    crops, others = site(90, nuisance=3), site(90, nuisance=3, seed=1)
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(540) < wrong, rng.permutation(crops.people), crops.people)
    trial = adapt(replace(crops, people=labels), 0, None, lambda _: None)
    assert trial.after.mean_ap > trial.before.mean_ap + trial.noise
    vectors = others.described.vectors
    assert rank_1(others, trial.metric.apply(vectors)) > rank_1(others, vectors) + 20


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_to_learn_nothing_goes_live(seed):
    crops = site(90, nuisance=0.8, seed=seed)
    shuffled = replace(crops, people=np.random.default_rng(seed).permutation(crops.people))
    assert adapt(crops, 0, None, lambda _: None).metric is None
    assert adapt(shuffled, 0, None, lambda _: None).metric is None


def fitted(vectors, cameras):
    """As a server does it: on the looks."""
    return whiten(Looks.of(vectors, vectors, [*map(str, cameras)], stranger=1).rows())


def test_whitening_helps_new_people_whether_or_not_a_query_names_its_camera():
    crops, others = (site(300, nuisance=2, cast=0.9, crops=3, seed=seed) for seed in (0, 1))
    transform = fitted(crops.raw, crops.views)
    for cameras in (others.views.astype(str).tolist(), [None] * len(others.raw)):
        gain = rank_1(others, transform.vectors(others.raw, cameras)) - rank_1(others, others.raw)
        assert gain > 15


def test_one_camera_or_a_few_people_get_no_transform():
    crops, few = site(300, nuisance=2, crops=1), site(8, nuisance=0.3, crops=600)
    few = unit(few.raw + 3 * np.repeat(few.raw[::600], 600, axis=0)), few.views
    assert fitted(crops.raw, crops.views) == fitted(*few) == SiteTransform()


def test_a_camera_that_mostly_sees_one_person_does_not_subtract_them():
    crops, rng = site(100, nuisance=0.8, crops=3), np.random.default_rng(0)
    guard = unit(np.eye(SIZE)[0] + 0.05 * rng.normal(size=(900, SIZE)))
    for camera in (0, 3):  # one that also sees others, and one that doesn't
        transform = fitted(np.vstack([crops.raw, guard]), np.append(crops.views, [camera] * 900))
        assert all(abs(offset[0]) < 0.05 for offset in transform.offsets.values())
        assert abs(transform.metric.centre[0]) < 0.05


def test_two_metrics_joined_give_the_cosines_of_both_in_turn():
    rng = np.random.default_rng(0)
    directions = [np.linalg.qr(rng.normal(size=(SIZE, 5)))[0] for _ in range(2)]
    centres = [0.1 * rng.normal(size=SIZE), np.zeros(SIZE)]
    first, second = (
        Metric(c, d, rng.uniform(0.1, 2, 5)) for c, d in zip(centres, directions, strict=True)
    )
    vectors = unit(rng.normal(size=(9, SIZE)))
    in_turn, joined = second.apply(first.apply(vectors)), first.then(second).apply(vectors)
    assert joined @ joined.T == pytest.approx(in_turn @ in_turn.T, abs=1e-5)


def test_a_picture_of_nobody_stays_nobody():
    crops = site(100, nuisance=0.8, cast=0.9, crops=3)
    assert not fitted(crops.raw, crops.views).vectors(np.zeros((2, SIZE)), ["0", None]).any()
