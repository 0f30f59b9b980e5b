"""Verdicts in made-up crowds, where people are points and their crops are scattered around them."""

import numpy as np
import pytest

from index.adaptation.calibration import calibrate
from index.descriptors import Descriptors, unit
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Entries, Filter
from index.looks import CAPACITY, Crowd, Looks
from index.scoring.search import Candidates, Searcher, Wanted
from index.scoring.verdict import Calibration, Judge, Verdict

SIZE = 32


def crowd(seed, people, crops=1, cast=0.0, noise=0.09):
    """Rows go through the people in turn. `cast` pulls everyone together, as new cameras do."""
    rng = np.random.default_rng(seed)
    centres = np.tile(unit(rng.normal(size=(people, SIZE))), (crops, 1))
    return unit(centres + noise * rng.normal(size=centres.shape) + cast * np.eye(SIZE)[0])


@pytest.fixture(scope="module")
def calibration():
    people = np.tile(np.arange(600), 2)
    return calibrate(crowd(0, 600, crops=2), people, np.full(len(people), "door"))


def judge_of(gallery, calibration):
    stranger = calibration.stranger if calibration else None
    return Judge(Looks.of(gallery, gallery, ["door"] * len(gallery), stranger).crowd(), calibration)


def share_with(verdict, judge, queries, gallery):
    return np.mean([judge.verdicts(query, gallery).max() >= verdict for query in queries])


@pytest.mark.parametrize("people", [200, 450])
@pytest.mark.parametrize("cast", [0, 0.8])
def test_false_rates_are_a_little_under_their_limits_on_any_site(calibration, people, cast):
    queries, gallery = np.split(crowd(1, people, crops=3, cast=cast), [people])
    judge, absent = judge_of(gallery, calibration), crowd(2, 1000, cast=cast)
    assert 0.015 < share_with(Verdict.sure, judge, absent, gallery) <= 0.06
    assert 0.15 < share_with(Verdict.possible, judge, absent, gallery) <= 0.32
    found = [judge.verdicts(queries[n], gallery[n::people]).max() for n in range(200)]
    assert np.mean(np.equal(found, Verdict.sure)) > 0.9


def test_more_looks_need_a_closer_match_only_past_the_size_of_a_calibration(calibration):
    sample = crowd(1, 400)
    reach = [
        Judge(Crowd(sample, 400, looks=looks), calibration).reach(sample[:1], Verdict.sure).item()
        for looks in (400, 500, 4000)
    ]
    assert np.divide(reach, reach[0]) == pytest.approx([1, 1, 0.847], abs=0.001)
    cameras = ["door"] * 400 + ["yard"] * 400
    twice = Looks.of(*[np.tile(sample, (2, 1))] * 2, cameras, calibration.stranger).crowd()
    assert twice.looks == pytest.approx(2 * twice.people, rel=0.01)


@pytest.mark.parametrize("people", [1, 3, 20, 60])
def test_a_small_gallery_is_judged_with_the_calibration(calibration, people):
    queries, gallery = np.split(crowd(1, people, crops=6), [3 * people])
    judge = judge_of(gallery, calibration)
    assert share_with(Verdict.sure, judge, crowd(2, 500), gallery) <= 0.05
    assert share_with(Verdict.sure, judge, queries, gallery) > 0.9


@pytest.mark.parametrize("cast", [0, 0.8])
@pytest.mark.parametrize("saved", [None, {"stranger": 1, "lookalike": 0.76, "ratio": 0.86}])
def test_a_model_with_no_limits_takes_them_from_the_gallery(cast, saved):
    queries, gallery = np.split(crowd(1, 300, crops=3, cast=cast, noise=0.07), [300])
    judge, absent = judge_of(gallery, Calibration.of(saved)), crowd(2, 500, cast=cast)
    assert share_with(Verdict.sure, judge, absent, gallery) <= 0.05
    assert 0.02 < share_with(Verdict.possible, judge, absent, gallery) <= 0.3
    assert share_with(Verdict.sure, judge, queries, gallery) > 0.9


def test_without_a_calibration_a_verdict_needs_40_people():
    assert not judge_of(crowd(1, 39, crops=20, noise=0.02), None).ready
    assert judge_of(crowd(1, 40), None).ready


def test_few_people_calibrate_the_distances_but_not_the_limits():
    fitted = calibrate(crowd(0, 30, crops=4), np.tile(np.arange(30), 4), np.full(120, "door"))
    assert fitted == Calibration(pytest.approx(1, abs=0.03), pytest.approx(0.71, abs=0.05), None)


@pytest.mark.parametrize("own", [10, 220, 10_000])
@pytest.mark.parametrize("others", [0, 20, 700])
def test_a_person_who_lingers_keeps_every_verdict(calibration, own, others):
    *queries, look = crowd(3, 1, crops=101, noise=0.13)
    crops = unit(look + 0.02 * np.random.default_rng(4).normal(size=(own, SIZE)))

    def verdicts(stored):
        judge = judge_of(np.concatenate([crowd(1, others), stored]), calibration)
        return np.array([judge.verdicts(query, crops[:1]).item() for query in queries])

    at_first, later = verdicts(crops[:1]), verdicts(crops)
    assert np.mean(at_first == Verdict.sure) > 0.3
    assert (later >= at_first).all()


def test_a_gallery_that_outgrows_the_sample_keeps_its_false_rate(calibration):
    gallery = crowd(1, 10 * CAPACITY)
    judge = judge_of(gallery, calibration)
    assert len(judge.crowd.vectors) == pytest.approx(CAPACITY, abs=1)
    assert 0.5 < judge.crowd.people / len(gallery) < 1.1  # the closest strangers count as one
    nearest = [(query, gallery[[np.argmax(gallery @ query)]]) for query in crowd(2, 400)]
    assert np.mean([judge.verdicts(*pair) == Verdict.sure for pair in nearest]) <= 0.06


def test_a_crop_in_a_common_outfit_must_be_nearer(calibration):
    everyone = crowd(1, 500)
    rare, common = everyone[:2]
    judge = Judge(Crowd(np.vstack([everyone[2:], unit(common + everyone[-100:])])), calibration)
    assert judge.reach(common[None], Verdict.sure) < 0.5 * judge.reach(rare[None], Verdict.sure)


def test_a_picture_of_nothing_matches_nothing(calibration):
    gallery = np.vstack([np.zeros((50, SIZE), np.float32), crowd(1, 50)])
    judge = judge_of(gallery, calibration)
    assert not judge.verdicts(gallery[0], gallery).any()
    assert np.flatnonzero(judge.verdicts(gallery[50], gallery)[:51]).tolist() == [50]


@pytest.mark.parametrize("rerank", [False, True])
def test_a_sure_match_anywhere_vouches_for_the_sightings_that_resemble_it(rerank):
    """The query is at 0°, and `sure` ends at 36.9°. With the sure match it moves to 15°."""
    judge = Judge(Crowd(crowd(0, 0)), Calibration(1, 1, {"sure": 0.2, "possible": 0.3}))
    angles = np.radians([0, 30, 39, -40, 50])  # the last is too far from the query itself
    vectors = np.zeros((5, SIZE), np.float32)
    vectors[:, 0], vectors[:, 1] = np.cos(angles), np.sin(angles)
    crops, keys = Descriptors(vectors, np.empty((5, 0, 0))), np.arange(1, 5)
    index = CpuIndex(SIZE)
    index.add(Entries(keys, vectors[1:], ["near"] + ["rest"] * 3, keys, keys))

    def fetch(keys):
        return Candidates(keys, crops[keys], [None] * len(keys), keys, keys, vectors[keys])

    def verdicts(where):
        searcher = Searcher(index, fetch, 0, lambda: judge)
        return searcher.search(crops[:1], Wanted(4, where, rerank)).verdicts.tolist()

    assert verdicts(Filter()) == [2, 2, 1, 0]
    assert verdicts(Filter(frozenset({"rest"}))) == [2, 1, 0]
    index.remove(np.array([1]))
    assert verdicts(Filter()) == [1, 1, 0]
