"""One suite for every engine, against brute force."""

import time
from functools import partial

import faiss
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.descriptors import unit
from index.engines.faiss_cpu import CpuIndex
from index.engines.faiss_gpu import GpuIndex, NoGpuError
from index.engines.protocol import Bookmark, Entries, Filter
from model.errors import ModelError
from model.runtime.driver import check_gpu

SIZE = 16
CAMERAS = ["a", "b", "c", None]


class LimitedFlat(faiss.IndexFlatIP):
    """Real FAISS, held to what a flat GPU index can do."""

    remove_ids = None

    def search(self, vectors, k):
        assert 0 < k <= 16
        return super().search(vectors, k)


def on_cuda():
    try:
        return GpuIndex.on_cuda(SIZE, check_gpu)
    except (NoGpuError, ModelError) as error:
        pytest.skip(str(error))


def on_milvus(milvus, token=""):
    """milvus-lite shows every write at once."""
    from index.engines.milvus import MilvusIndex

    index = MilvusIndex(SIZE, milvus.url, token, name=str(time.time_ns()))
    index.start(Bookmark(0, None))
    return index


@pytest.fixture(
    params=[
        pytest.param(lambda: CpuIndex(SIZE, segment_rows=50), id="cpu"),
        pytest.param(
            lambda: GpuIndex(SIZE, lambda: LimitedFlat(SIZE), 50, max_k=16), id="gpu logic"
        ),
        "milvus",
        pytest.param(on_cuda, id="gpu", marks=pytest.mark.gpu),
    ]
)
def new_index(request):
    if request.param == "milvus":
        return partial(on_milvus, request.getfixturevalue("milvus"))
    request.param()
    return request.param


def random_entries(rng, start, count):
    return Entries(
        keys=7 * np.arange(start, start + count),
        vectors=unit(rng.normal(size=(count, SIZE))),
        cameras=[CAMERAS[i] for i in rng.integers(0, 4, count)],
        times=rng.integers(0, 100, count),
        tracks=np.arange(start, start + count),
    )


def passes(where, camera, time):
    return (
        (not where.cameras or camera in where.cameras)
        and camera not in where.excluded_cameras
        and (where.since is None or time >= where.since)
        and (where.until is None or time <= where.until)
    )


names = st.frozensets(st.sampled_from(["a", "b", "unknown"]))
times = st.none() | st.integers(0, 100)
rounds = st.tuples(st.integers(0, 120), st.sampled_from([0, 0.2, 0.7, 1]))


def test_search_agrees_with_brute_force_after_adds_and_deletions(new_index):
    cases = given(
        history=st.lists(rounds, max_size=4),
        where=st.builds(Filter, names, names, times, times),
        count=st.integers(1, 60),
    )
    examples = 10 if new_index().engine == "milvus" else 40
    settings(max_examples=examples)(cases(lambda **case: check_history(new_index, **case)))()


def check_history(new_index, history, where, count):
    rng, index, kept, start = np.random.default_rng(count), new_index(), {}, 0
    for added, deleted_share in history:
        new = random_entries(rng, start, added)
        start += added
        index.add(new)
        kept |= zip(
            new.keys.tolist(), zip(new.vectors, new.cameras, new.times, strict=True), strict=True
        )
        gone = [key for key in kept if rng.random() < deleted_share]
        index.remove(np.array([*gone, -5]))
        kept = {key: row for key, row in kept.items() if key not in gone}

        query = unit(rng.normal(size=SIZE))
        for asked in (where, Filter()):
            scores = {key: row[0] @ query for key, row in kept.items() if passes(asked, *row[1:])}
            found = index.nearest(query, count, asked).tolist()
            best = sorted(scores.values(), reverse=True)[:count]
            assert [scores[key] for key in found] == pytest.approx(best, abs=2e-3)
            assert len(set(found)) == len(found)
            keys, vectors = index.neighbourhood(query, count, asked)
            assert keys.tolist() == found
            expected = np.reshape([kept[key][0] for key in found], (-1, SIZE))
            np.testing.assert_allclose(vectors, expected, atol=1e-3)
        if len(first := index.nearest(query, 1, Filter())):
            others = index.nearest(query, 1000, Filter(excluded_keys=frozenset(first.tolist())))
            assert sorted([*first, *others]) == sorted(kept)


def test_a_filter_finds_its_few_crops_behind_thousands_of_nearer_ones(new_index):
    index, query = new_index(), np.eye(SIZE, dtype=np.float32)[0]
    vectors = np.array([query] * 3000 + [-query] * 3)
    index.add(
        Entries(np.arange(3003), vectors, ["near"] * 3000 + ["far"] * 3, *np.zeros((2, 3003), int))
    )
    assert sorted(index.nearest(query, 10, Filter(frozenset({"far"})))) == [3000, 3001, 3002]
    assert len(index.nearest(query, 1000, Filter())) == 1000


@pytest.mark.parametrize("by", ["track", "camera"])
def test_long_tracks_crowd_no_group_out(new_index, by):
    rng, index, query = np.random.default_rng(0), new_index(), np.eye(SIZE, dtype=np.float32)[0]
    groups = np.repeat(np.arange(6), [1200, 1100, 1, 30, 1, 1])
    vectors = unit(query + groups[:, None] * np.eye(SIZE)[1] + rng.normal(0, 0.01, (2333, SIZE)))
    names = groups.astype(str).tolist()
    cameras = names if by == "camera" else ["a"] * len(names)
    index.add(Entries(np.arange(2333), vectors, cameras, np.zeros(2333, int), groups))
    leaders = index.leaders(query, 4, Filter(), by)
    assert groups[leaders].tolist() == [0] * 4 + [1] * 4 + [2] + [3] * 4


def test_an_empty_index_finds_nothing(new_index):
    assert new_index().nearest(unit(np.ones(SIZE)), 5, Filter()).tolist() == []


def test_nan_cannot_be_added():
    with pytest.raises(ValueError, match="finite"):
        Entries(np.array([1]), np.full((1, SIZE), np.nan, np.float32), [None], *np.zeros((2, 1)))


def test_milvus_fills_wide_and_filtered_searches_once_it_has_built_its_graph(milvus):
    rng, index, times = np.random.default_rng(0), on_milvus(milvus), np.arange(8000)
    vectors, query = unit(rng.normal(size=(8000, SIZE))), unit(rng.normal(size=SIZE))
    index.add(Entries(times, vectors, ["a"] * 8000, times, times))
    milvus.seal(index.collection)
    for until, count in ((None, 1000), (9, 10), (1099, 200)):
        best = np.argsort(-vectors[: until and until + 1] @ query)[:count]
        found = index.nearest(query, count, Filter(until=until))
        assert len(found) == count
        assert np.isin(found, best).mean() >= 0.98


def test_milvus_does_not_hang_up_on_an_idle_index(milvus, monkeypatch, capfd):
    from index.engines.milvus import CHANNEL

    # It would at the fourth ping. These make that a matter of seconds, not minutes.
    monkeypatch.setitem(CHANNEL, "grpc.keepalive_time_ms", 50)
    monkeypatch.setitem(CHANNEL, "grpc.http2.max_pings_without_data", 0)
    index = on_milvus(milvus, token="gets a connection of its own")
    time.sleep(5)
    assert index.bookmark() == (0, None)
    assert "too_many_pings" not in capfd.readouterr().err
