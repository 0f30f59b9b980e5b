import numpy as np
import pytest

from index.metrics.ranking import Labels, accuracy, by_camera_pair, grade


def labels(people, cameras):
    return Labels(np.array(list(people)), np.array(list(cameras)))


GALLERY = labels("abaab", "12232")


def test_a_case_worked_by_hand():
    # a: row 0 is its own camera's, so the hits are 2nd and 3rd. b: 1st and 5th. z: not there.
    rankings = map(np.array, ([0, 1, 2, 3, 4], [4, 0, 2, 3, 1], [0, 1, 2, 3, 4]))
    result = accuracy(rankings, labels("abz", "131"), GALLERY)
    assert result.queries == 2
    assert result.cmc[:3] == (50, 100, 100)
    assert result.mean_ap == pytest.approx(100 * ((1 / 2 + 2 / 3) / 2 + (1 + 2 / 5) / 2) / 2)
    assert result.mean_inp == pytest.approx(100 * (2 / 3 + 2 / 5) / 2)


def test_a_match_left_out_of_a_ranking_is_missed():
    result = accuracy([np.array([2, 1]), np.array([0])], labels("ab", "13"), GALLERY)
    assert (result.cmc[-1], result.mean_ap, result.mean_inp) == (50, 25, 0)


def test_a_camera_pair_counts_strangers_but_not_the_other_cameras_matches():
    queries = labels("a", "1")
    pairs = by_camera_pair(grade([np.array([2, 1, 0, 4, 3])], queries, GALLERY), queries, GALLERY)
    assert {pair: result.mean_ap for pair, result in pairs.items()} == pytest.approx(
        {("1", "2"): 100, ("1", "3"): 100 / 3}
    )
