"""A large CPU index, which scores only the rows that its sketch picks."""

import threading

import numpy as np
import pytest

from index.descriptors import unit
from index.engines import faiss_cpu
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Entries, Filter
from index.engines.sketch import Sketch

ROWS = 6000


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch):
    monkeypatch.setattr(faiss_cpu, "CANDIDATES", 100)


@pytest.fixture
def consulted(monkeypatch):
    """The size of the sketch at each search that used one."""
    sizes, real = [], Sketch.likeliest
    monkeypatch.setattr(Sketch, "likeliest", lambda s, *a: sizes.append(len(s)) or real(s, *a))
    return sizes


def crowd(size):
    rng = np.random.default_rng(0)
    people = rng.normal(size=(ROWS // 20, size))
    return unit(rng.choice(people, ROWS) + 0.6 * rng.normal(size=(ROWS, size)))


def add(index, vectors, start, end):
    keys = np.arange(start, end)
    index.add(Entries(keys, vectors[keys], ["odd" if k % 2 else "even" for k in keys], keys, keys))


def recall(index, vectors, allowed, where):
    shares = []
    for query in vectors[::300]:
        found = index.nearest(query, 20, where)
        assert len(found) == min(20, len(allowed))
        assert np.isin(found, allowed).all()
        shares.append(np.isin(allowed[np.argsort(-vectors[allowed] @ query)[:10]], found).mean())
    return np.mean(shares)


@pytest.mark.parametrize("size", [33, 256])
def test_a_sketched_search_finds_the_nearest_that_pass(size, consulted):
    index, vectors = CpuIndex(size, segment_rows=2500, exact_rows=1000), crowd(size)
    for start in range(0, ROWS, 500):
        add(index, vectors, start, start + 500)
    index.settle()
    keys = np.arange(ROWS)
    index.remove(keys[::3])
    kept = keys[keys % 3 > 0]
    assert recall(index, vectors, kept, Filter()) >= 0.98
    assert recall(index, vectors, kept[kept % 2 == 1], Filter(frozenset({"odd"}))) >= 0.98
    assert consulted == [5120] * 40

    found, stored = index.neighbourhood(vectors[0], 1000, Filter())
    assert (stored * vectors[found]).sum(axis=1) == pytest.approx(1, abs=0.01)

    consulted.clear()
    assert recall(index, vectors, kept[kept <= 15], Filter(until=15)) == 1
    assert consulted == []


def test_it_serves_while_it_trains_and_survives_being_compacted_meanwhile(monkeypatch, consulted):
    training, go_on = threading.Event(), threading.Event()

    def slowly(sample):
        training.set()
        go_on.wait(60)
        return Sketch(sample)

    index, vectors = CpuIndex(32, exact_rows=1000), crowd(32)
    add(index, vectors, 0, 2500)
    index.settle()
    monkeypatch.setattr(faiss_cpu, "Sketch", slowly)
    add(index, vectors, 2500, ROWS)
    assert training.wait(60)
    assert recall(index, vectors, np.arange(ROWS), Filter()) >= 0.98
    assert set(consulted) == {2048}

    index.remove(np.arange(4000))
    assert recall(index, vectors, np.arange(4000, ROWS), Filter()) >= 0.98
    go_on.set()
    index.settle()
    assert recall(index, vectors, np.arange(4000, ROWS), Filter()) >= 0.98
    assert consulted[-1] == 1024
