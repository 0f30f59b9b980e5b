"""A very large gallery: the index against exact search, then the whole server."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import faiss
import numpy as np

from benchmarks.recording import Row
from benchmarks.servers import Server
from benchmarks.speed.bench import Bench, Table, in_turns, ingest, seconds, spread
from benchmarks.speed.crowd import CROPS_A_PERSON, SECOND
from index.adaptation.whitening import whiten
from index.descriptors import Floats, Keys
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Entries, Filter, LocalIndex
from index.looks import Looks
from index.scoring.search import SPARE
from model.runtime.cores import usable_cores

SHORTLIST = 10 + SPARE  # what a default query asks of the index
QUERIES_A_ROUND = 20
TURN_CROPS = 384
EXACT_MOST = 2_000_000  # crops; past that, exact search is not timed, as it would not fit in memory
HOUR = 16_000  # crops: an hour's share of a month's 12 million
QUIET = 0.1  # of a core: a server that uses less has finished its work in the background


class Truth:
    """Exact search's top 10 for some queries, kept up as the gallery goes by."""

    def __init__(self, queries: Floats, where: Filter) -> None:
        self.queries, self.where = queries, where
        self.keys, self._scores = np.zeros((len(queries), 0), np.int64), queries[:, :0]

    def add(self, entries: Entries) -> None:
        passing = entries.times >= (self.where.since or 0)
        if self.where.cameras:
            passing &= [camera in self.where.cameras for camera in entries.cameras]
        scores = np.hstack([self._scores, self.queries @ entries.vectors[passing].T])
        keys = np.hstack([self.keys, np.tile(entries.keys[passing], (len(scores), 1))])
        best = np.argsort(-scores)[:, :10]
        self.keys = np.take_along_axis(keys, best, 1)
        self._scores = np.take_along_axis(scores, best, 1)


def index_alone(bench: Bench) -> Iterator[Table]:
    """Its vectors are whitened, as a server's are, which makes them harder to search."""
    size, crowd, rng = bench.largest, bench.crowd, np.random.default_rng(2)
    assert isinstance(bench.engine.index, LocalIndex)
    index, hour = bench.engine.index.empty(), bench.engine.index.empty()
    exact = faiss.IndexFlatIP(bench.engine.embedder.manifest.vector_size)
    sample = next(crowd.entries(size))
    whitened = whiten(Looks.of(sample.vectors, sample.vectors, sample.cameras, None).rows()).vectors
    people, count = size // CROPS_A_PERSON, QUERIES_A_ROUND * bench.rounds
    present, absent = (
        whitened(crowd.crops_of(first + rng.integers(people, size=count), rng), ["0"] * count)
        for first in (0, people)
    )
    cases = {
        "Someone in the gallery": Truth(present, Filter()),
        "A stranger": Truth(absent, Filter()),
        "One camera of 16": Truth(present, Filter(frozenset("3"))),
        "The later half": Truth(present, Filter(since=size // 2 * SECOND)),
        f"The last {HOUR:,} crops": Truth(present, Filter(since=(size - HOUR) * SECOND)),
    }
    before = _resident()
    for entries in crowd.entries(size):
        entries = replace(entries, vectors=whitened(entries.vectors, entries.cameras))
        index.add(entries)
        for truth in cases.values():
            truth.add(entries)
        if entries.keys[0] >= size - HOUR:
            hour.add(entries)
        if size <= EXACT_MOST:
            exact.add(entries.vectors)
    if isinstance(index, CpuIndex):
        index.settle()
    memory = (_resident() - before - 4 * exact.ntotal * exact.d) / 1e9

    times: dict[str, list[float]] = {name: [] for name in ("exact", "hour", *cases)}
    found: dict[str, list[Keys]] = {name: [] for name in cases}
    for row in range(count):
        faiss.omp_set_num_threads(usable_cores())  # our index sets it to 1
        times["exact"].append(1000 * seconds(exact.search, present[row : row + 1], 10))
        times["hour"].append(1000 * seconds(hour.nearest, present[row], SHORTLIST, Filter()))
        for name, truth in cases.items():
            start = time.perf_counter()
            found[name].append(index.nearest(truth.queries[row], SHORTLIST, truth.where)[:10])
            times[name].append(1000 * (time.perf_counter() - start))

    def row_of(name: str, own: list[float], recall: float = 1) -> Row:
        ratio = f"{np.median(np.divide(times['exact'], own)):.0f}" * bool(exact.ntotal)
        cells = {"Search": name, "ms, p5 to p95": spread(own, 2, (5, 95)), "Exact ÷ this": ratio}
        return cells | {"Of exact's top 10, %": 100.0 * recall}

    rows = [row_of("Exact fp32", times["exact"])] * bool(exact.ntotal)
    for name, truth in cases.items():
        hits = [np.isin(best, own) for best, own in zip(truth.keys, found[name], strict=True)]
        rows.append(row_of(name, times[name], float(np.mean(hits))))
    rows.append(row_of(f"A gallery of only those {HOUR:,}", times["hour"]))
    yield f"The index alone, with {size:,} crops", rows
    yield f"Its memory, with {size:,} crops", [{"GB": f"{memory:.2f}"}]


def _resident() -> int:
    return 4096 * int(Path("/proc/self/statm").read_text().split()[1])


def wait_until_quiet(server: Server, window: float = 5) -> None:
    used = -float("inf")
    while server.cpu_seconds() - used > QUIET * window:
        used = server.cpu_seconds()
        time.sleep(window)


def whole_server(bench: Bench) -> Iterator[Table]:
    def rate(server: Server) -> float:
        return TURN_CROPS / seconds(ingest, server.client, bench.new_crops(TURN_CROPS))

    for size in (bench.largest // 10, bench.largest):
        with bench.serve(size) as first:  # it fits the search, and saves its index
            wait_until_quiet(first, window=25)
    with bench.serve(bench.largest) as large, bench.serve(bench.largest // 10) as small:
        wait_until_quiet(large)
        rates = in_turns(
            {"small": partial(rate, small), "large": partial(rate, large)}, bench.rounds
        )
        files = cycle(bench.queries)
        asked = [seconds(large.client.query, [next(files)]) for _ in range(40 * bench.rounds)]
        figures = {
            "From start to ready, s": f"{large.start_seconds:.1f}",
            "Peak resident memory, GB": f"{large.peak_bytes() / 1e9:.2f}",
            "A lone query, ms, p5 to p95": spread(1000 * np.array(asked), 1, (5, 95)),
            "Ingest, crops/s": spread(rates["large"], 0),
            "The same, % of a tenth the size's": spread(100 * rates["large"] / rates["small"], 0),
        }
    rows = [{"What": name, "Figure": figure} for name, figure in figures.items()]
    yield f"The whole server, with {bench.largest:,} crops", rows
