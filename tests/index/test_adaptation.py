from dataclasses import replace

import numpy as np
import pytest

from index.adaptation.camera_means import camera_mean, offsets, typical_distance
from index.adaptation.metric_learning import adapt
from index.adaptation.site_transform import SiteTransform
from index.descriptors import unit
from tests.sites import SIZE, rank_1, site


@pytest.mark.parametrize("wrong", [0, 0.1])
def test_a_metric_helps_people_that_it_has_not_seen(wrong):
    crops, others = site(90, nuisance=3), site(90, nuisance=3, seed=1)
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(540) < wrong, rng.permutation(crops.people), crops.people)
    trial = adapt(replace(crops, people=labels), 0, lambda _: None)
    assert trial.after.mean_ap > trial.before.mean_ap + trial.noise
    vectors = others.described.vectors
    assert rank_1(others, trial.learned.metric.apply(vectors)) > rank_1(others, vectors) + 20


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_to_learn_nothing_goes_live(seed):
    crops = site(90, nuisance=0.8, seed=seed)
    shuffled = replace(crops, people=np.random.default_rng(seed).permutation(crops.people))
    assert adapt(crops, 0, lambda _: None).learned is None
    assert adapt(shuffled, 0, lambda _: None).learned is None


def offsets_of(vectors, cameras):
    stranger = typical_distance(vectors)
    return offsets({str(c): camera_mean(vectors[cameras == c], stranger) for c in set(cameras)})


def test_a_cameras_cast_is_corrected_whether_or_not_a_query_names_it():
    crops = site(150, nuisance=0.8, cast=0.9)
    vectors = crops.described.vectors
    lens = SiteTransform(offsets_of(vectors, crops.views))
    named = lens.vectors(vectors, crops.views.astype(str).tolist())
    guessed = lens.vectors(vectors, [None] * len(vectors))
    assert min(rank_1(crops, named), rank_1(crops, guessed)) > rank_1(crops, vectors) + 5
    assert lens.vectors(vectors, ["new"] * len(vectors)) == pytest.approx(vectors, abs=1e-6)


def test_the_correction_shrinks_with_few_crops_and_is_nothing_with_very_few():
    def kept(people):
        crops = site(people, nuisance=0.8, cast=0.3, crops=3)
        vectors = crops.described.vectors
        measured = vectors[crops.views == 0].mean(axis=0) - vectors.mean(axis=0)
        found = offsets_of(vectors, crops.views).get("0", 0)
        return np.linalg.norm(found) / np.linalg.norm(measured)

    assert kept(30) == 0 < kept(70) < 0.8 < kept(900) < 1


def test_a_camera_that_mostly_sees_one_person_does_not_subtract_them():
    crops, rng = site(100, nuisance=0.8, crops=3), np.random.default_rng(0)
    guard = unit(np.eye(SIZE)[0] + 0.08 * rng.normal(size=(900, SIZE)))
    vectors = np.concatenate([crops.described.vectors, guard])
    for camera in (0, 3):  # one that also sees others, and one that doesn't
        found = offsets_of(vectors, np.append(crops.views, [camera] * 900))
        assert all(abs(offset[0]) < 0.05 for offset in found.values())
