"""A large CPU index, which scores only the rows that its inverted file picks."""

import threading

import numpy as np
import pytest

from index.descriptors import unit
from index.engines import faiss_cpu
from index.engines.faiss_cpu import CpuIndex
from index.engines.inverted_file import InvertedFile
from index.engines.protocol import Entries, Filter

ROWS = 6000


@pytest.fixture(autouse=True)
def scaled_down(monkeypatch):
    for name, value in {"CANDIDATES": 100, "NEAR_ROWS": 600, "CLUSTER": (10, 50)}.items():
        monkeypatch.setattr(faiss_cpu, name, value)


@pytest.fixture
def consulted(monkeypatch):
    """At each scan of an inverted file: its size, and the share of its lists or `cameras`."""
    scans, in_lists, on_cameras = [], InvertedFile.in_lists, InvertedFile.on_cameras

    def noted(real, what):
        return lambda file, *a: scans.append((len(file), what(a[2]))) or real(file, *a)

    monkeypatch.setattr(InvertedFile, "in_lists", noted(in_lists, lambda share: min(share, 1)))
    monkeypatch.setattr(InvertedFile, "on_cameras", noted(on_cameras, lambda _: "cameras"))
    return scans


def crowd(size):
    rng = np.random.default_rng(0)
    people = rng.normal(size=(ROWS // 20, size))
    return unit(rng.choice(people, ROWS) + 0.6 * rng.normal(size=(ROWS, size)))


def add(index, vectors, start, end):
    keys = np.arange(start, end)
    index.add(Entries(keys, vectors[keys], ["odd" if k % 2 else "even" for k in keys], keys, keys))


def recall(index, vectors, allowed, where, queries=None):
    shares = []
    for query in (vectors if queries is None else queries)[::300]:
        found = index.nearest(query, 20, where)
        assert len(found) == min(20, len(allowed))
        assert np.isin(found, allowed).all()
        shares.append(np.isin(allowed[np.argsort(-vectors[allowed] @ query)[:10]], found).mean())
    return np.mean(shares)


@pytest.mark.parametrize("size", [33, 256])
def test_a_large_index_finds_the_nearest_that_pass(size, consulted):
    index, vectors = CpuIndex(size, segment_rows=2500, exact_rows=1000), crowd(size)
    for start in range(0, ROWS, 500):
        add(index, vectors, start, start + 500)
    index.settle()
    keys = np.arange(ROWS)
    index.remove(keys[::3])
    kept = keys[keys % 3 > 0]
    assert recall(index, vectors, kept, Filter()) >= 0.98
    assert consulted.count((5120, 2 / 3)) == 20 > 2 * consulted.count((5120, 1))
    # A person has about 7 crops there, so the rest of the top 10 are strangers, who are harder.
    assert recall(index, vectors, kept[kept % 2 == 1], Filter(frozenset({"odd"}))) >= 0.95
    assert consulted[-20:] == [(5120, "cameras")] * 20
    assert recall(index, vectors, kept[kept >= 4500], Filter(since=4500)) >= 0.98
    late = kept[(kept >= 4500) & (kept % 2 == 1)]
    assert recall(index, vectors, late, Filter(frozenset({"odd"}), since=4500)) >= 0.98

    strangers = unit(np.random.default_rng(1).normal(size=(ROWS, size)))
    assert recall(index, vectors, kept, Filter(), strangers) >= 0.85
    assert consulted[-1] == (5120, 1)

    found, stored = index.neighbourhood(vectors[0], 1000, Filter())
    assert (stored * vectors[found]).sum(axis=1) == pytest.approx(1, abs=0.01)

    consulted.clear()
    assert recall(index, vectors, kept[kept <= 15], Filter(until=15)) == 1
    assert consulted == []


def test_it_serves_while_it_trains_and_survives_being_compacted_meanwhile(monkeypatch, consulted):
    training, go_on = threading.Event(), threading.Event()

    def slowly(*sample):
        training.set()
        go_on.wait(60)
        return InvertedFile(*sample)

    index, vectors = CpuIndex(32, exact_rows=1000), crowd(32)
    add(index, vectors, 0, 2500)
    index.settle()
    monkeypatch.setattr(faiss_cpu, "InvertedFile", slowly)
    add(index, vectors, 2500, ROWS)
    assert training.wait(60)
    assert recall(index, vectors, np.arange(ROWS), Filter()) >= 0.98
    assert {size for size, _ in consulted} == {2048}

    index.remove(np.arange(4000))
    assert recall(index, vectors, np.arange(4000, ROWS), Filter()) >= 0.98
    go_on.set()
    index.settle()
    assert recall(index, vectors, np.arange(4000, ROWS), Filter()) >= 0.98
    assert consulted[-1][0] == 1024
