import numpy as np
import pytest

from index.descriptors import Descriptors, unit
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Entries, Filter
from index.scoring.search import Searcher
from index.scoring.verdict import Calibration
from service.evaluation.ranking import fill


def crowd(seed, people, crops, cast=0.0):
    """Rows go through the people in turn. `cast` pulls everyone together, as new cameras do."""
    rng = np.random.default_rng(seed)
    centres = np.tile(unit(rng.normal(size=(people, 32))), (crops, 1))
    vectors = unit(centres + 0.05 * rng.normal(size=centres.shape) + cast * np.eye(32)[0])
    return Descriptors(vectors, np.empty((len(vectors), 0, 0), np.float32))


@pytest.fixture(scope="module")
def calibration():
    vectors = crowd(0, people=100, crops=6).vectors
    labels = np.tile(np.arange(100), 6).astype(str)
    return Calibration.fit(vectors, labels, lambda row: vectors @ vectors[row])


def searcher(gallery, calibration):
    index = CpuIndex(32)
    return Searcher(index, fill(index, gallery), 0, calibration)


def matched(searcher, queries):
    rankings = (
        searcher.search(queries[n : n + 1], 5, Filter(), False) for n in range(len(queries))
    )
    return np.mean([ranking.verdicts.any() for ranking in rankings])


@pytest.mark.parametrize("people", [3, 100, 1000])
@pytest.mark.parametrize("cast", [0, 0.8])
def test_strangers_are_rarely_matched_and_the_rest_are_found(calibration, people, cast):
    everyone = crowd(1, people, crops=5, cast=cast)
    judge = searcher(everyone[people:], calibration)
    assert matched(judge, crowd(2, 200, 1, cast)) < 0.1
    assert matched(judge, everyone[: min(people, 100)]) > 0.9


def test_a_gallery_of_one_person_matches_that_person(calibration):
    crops = crowd(1, people=1, crops=300)
    assert matched(searcher(crops[20:], calibration), crops[:20]) > 0.9


@pytest.mark.parametrize("own", [1, 14, 25, 200])
@pytest.mark.parametrize("strangers", [0, 20, 500])
def test_more_crops_of_the_person_take_no_match_away(own, strangers):
    """Each is 0.35 from the query, where the limit for a pair is 0.57."""
    calibration = Calibration(stranger=1, lookalike=0.77, ratio=0.74, tightening=0.1)
    query, aside = np.eye(2, 32, dtype=np.float32)
    crops = np.tile(0.65 * query + 0.76 * aside, (own, 1))
    sample = np.concatenate([crops, crowd(1, 500, 1).vectors[:strangers]])
    assert (calibration.doubts(query, crops, crops @ query, sample, len(sample)) < 1).all()


def test_a_crowd_that_all_looks_alike_is_not_taken_for_one_person(calibration):
    """Strangers are 0.3 apart. With no cap on a person's own crops, 35% get a match."""
    judge = searcher(crowd(1, 1000, 1, cast=1.5), calibration)
    assert matched(judge, crowd(2, 200, 1, cast=1.5)) < 0.2


def test_a_larger_gallery_is_judged_more_strictly(calibration):
    sample, scores = crowd(1, 500, 1).vectors, np.linspace(0, 0.999, 1000, dtype=np.float32)
    crops = sample[1].reshape(1, -1).repeat(len(scores), axis=0)
    sizes = (10, 100, 10**4, 10**6)
    passed = [sum(calibration.doubts(sample[0], crops, scores, sample, size) < 1) for size in sizes]
    assert passed[0] == passed[1] > passed[2] > passed[3] > 0


def test_a_crop_in_a_common_outfit_needs_a_higher_score(calibration):
    everyone = crowd(1, 500, 1).vectors
    query, rare, common = everyone[:3]
    sample = np.concatenate([everyone[3:], unit(common + 0.4 * everyone[-100:])])
    scores = np.linspace(0, 1, 200, dtype=np.float32)
    passed = [
        sum(calibration.doubts(query, np.tile(crop, (200, 1)), scores, sample, len(sample)) < 1)
        for crop in (rare, common)
    ]
    assert passed[0] > passed[1] > 0


@pytest.mark.parametrize("rerank", [False, True])
def test_a_sure_match_anywhere_vouches_for_the_sightings_that_resemble_it(rerank):
    """The query is at 0°, and the limit is 36.9°. With the sure match it moves to 15°."""
    calibration = Calibration(stranger=1, lookalike=1, ratio=0.2, tightening=0)
    angles = np.radians([0, 30, 39, -40, 50])  # the last is too far from the query itself
    vectors = np.zeros((5, 32), np.float32)
    vectors[:, 0], vectors[:, 1] = np.cos(angles), np.sin(angles)
    crops = Descriptors(vectors, np.empty((5, 0, 0)))
    index = CpuIndex(32)
    index.add(Entries(np.arange(1, 5), vectors[1:], ["sure"] + ["rest"] * 3, np.zeros(4, int)))
    index.sample = lambda _: vectors[:0]
    judge = Searcher(index, lambda keys: (keys, crops[keys]), 0, calibration)

    def verdicts(where):
        return judge.search(crops[:1], 4, where, rerank).verdicts.tolist()

    assert verdicts(Filter()) == [True, True, False, False]
    assert verdicts(Filter(frozenset({"rest"}))) == [True, False, False]
    index.remove(np.array([1]))
    assert verdicts(Filter()) == [False] * 3


def test_without_a_calibration_there_is_no_verdict():
    crops = crowd(1, 2, 2)
    assert searcher(crops, None).search(crops[:1], 3, Filter(), False).verdicts is None
    assert searcher(crops, None).compare(crops[:1], crops[:1]) == (pytest.approx(1), None)
