"""A very large gallery: the index against exact search, then the whole server."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle

import faiss
import numpy as np

from benchmarks.servers import Server
from benchmarks.speed.bench import Bench, Table, in_turns, ingest, seconds, spread
from benchmarks.speed.crowd import CROPS_A_PERSON, SECOND
from index.descriptors import Keys
from index.engines.faiss_cpu import CpuIndex
from index.engines.protocol import Filter
from index.scoring.search import SPARE
from model.runtime.cores import usable_cores

SHORTLIST = 10 + SPARE  # what a default query asks of the index
QUERIES_A_ROUND = 20
TURN_CROPS = 384


def measure(bench: Bench) -> Iterator[Table]:
    yield searches(bench)
    yield whole_server(bench)


def searches(bench: Bench) -> Table:
    index, size = bench.engine.index, bench.largest
    exact = faiss.IndexFlatIP(bench.engine.embedder.manifest.vector_size)
    cameras: list[str | None] = []
    for entries in bench.crowd.entries(size):
        index.add(entries)
        exact.add(entries.vectors)
        cameras += entries.cameras
    if isinstance(index, CpuIndex):
        index.settle()

    rng, people = np.random.default_rng(2), size // CROPS_A_PERSON
    count, keys = QUERIES_A_ROUND * bench.rounds, np.arange(size)
    present, absent = (
        bench.crowd.crops_of(first + rng.integers(people, size=count), rng) for first in (0, people)
    )
    cases = {
        "Someone in the gallery": (present, Filter(), keys),
        "A stranger": (absent, Filter(), keys),
        "One camera": (present, Filter(frozenset("3")), keys[np.array(cameras) == "3"]),
        "A filter that 10 crops pass": (present, Filter(since=0, until=9 * SECOND), keys[:10]),
    }
    vectors = faiss.rev_swig_ptr(exact.get_xb(), size * exact.d).reshape(size, exact.d)
    exact_ms = []
    times: dict[str, list[float]] = {name: [] for name in cases}
    found: dict[str, list[Keys]] = {name: [] for name in cases}
    for row in range(count):
        faiss.omp_set_num_threads(usable_cores())  # our index sets it to 1
        exact_ms.append(1000 * seconds(exact.search, present[row : row + 1], 10))
        for name, (queries, where, _) in cases.items():
            start = time.perf_counter()
            found[name].append(index.nearest(queries[row], SHORTLIST, where)[:10])
            times[name].append(1000 * (time.perf_counter() - start))

    table = [_row("Exact fp32", exact_ms, exact_ms, 1)]
    for name, (queries, _, passing) in cases.items():
        best = passing[np.argpartition((queries @ vectors.T)[:, passing], -10)[:, -10:]]
        recall = np.mean([np.isin(b, f) for b, f in zip(best, found[name], strict=True)])
        table.append(_row(name, times[name], exact_ms, float(recall)))
    return table


def _row(name: str, own: list[float], exact: list[float], recall: float) -> dict[str, str]:
    return {
        "Search": name,
        "ms, p5 to p95": spread(own, 1, (5, 95)),
        "Exact ÷ this": f"{np.median(np.divide(exact, own)):.0f}",
        "Of exact's top 10": f"{recall:.1%}",
    }


def whole_server(bench: Bench) -> Table:
    def rate(server: Server) -> float:
        return TURN_CROPS / seconds(ingest, server.client, bench.new_crops(TURN_CROPS))

    with bench.serve(bench.largest // 10) as small, bench.serve(bench.largest) as large:
        rates = in_turns(
            {"small": partial(rate, small), "large": partial(rate, large)}, bench.rounds
        )
        files = cycle(bench.queries)
        asked = [seconds(large.client.query, [next(files)]) for _ in range(40 * bench.rounds)]
        figures = {
            "Start to ready, s": f"{large.start_seconds:.1f}",
            "Peak resident memory, GB": f"{large.peak_bytes() / 1e9:.2f}",
            "A lone query, ms, p5 to p95": spread(1000 * np.array(asked), 1, (5, 95)),
            "Ingest, crops/s": spread(rates["large"], 0),
            "The same, % of a tenth the size's": spread(100 * rates["large"] / rates["small"], 0),
        }
    return [{f"{bench.largest:,} crops": name, "": figure} for name, figure in figures.items()]
