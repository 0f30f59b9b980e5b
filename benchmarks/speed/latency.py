"""How soon a query is answered in a gallery of Market-1501's size, and where its time goes."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

import numpy as np

from benchmarks.speed.bench import Bench, Table, decoded, in_turns, ingest, seconds, spread
from benchmarks.speed.light_client import LightClient

GALLERY = 16_000
QUERIES_A_ROUND = 40
LOAD_A_ROUND = 1024  # crops
PAUSE = 0.05  # seconds between queries under load, so that ingest keeps the cores
IDLE_SECONDS = 3


def measure(bench: Bench) -> Iterator[Table]:
    embedder, files = bench.engine.embedder, cycle(bench.queries)
    stages: list[dict[str, float]] = []
    with bench.serve(GALLERY) as server:
        client = LightClient(server.client)
        time.sleep(IDLE_SECONDS)  # it fits the search to the cameras

        def ask(rerank: bool) -> float:
            start = time.perf_counter()
            timings = client.query([next(files)], rerank=rerank)["timings_ms"]
            taken = 1000 * (time.perf_counter() - start)
            if not rerank:
                outside = taken - timings.pop("total")
                stages.append(timings | {"HTTP, the client's share too": outside})
            return taken

        def infer() -> float:
            return 1000 * seconds(embedder.embed, decoded([next(files)], embedder.manifest))

        times = in_turns(
            {
                "One bare inference": infer,
                "A lone query": partial(ask, False),
                "Re-ranked": partial(ask, True),
            },
            QUERIES_A_ROUND * bench.rounds,
        )
        lone_stages = list(stages)

        loaded = []
        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(ingest, client, bench.new_crops(LOAD_A_ROUND * bench.rounds))
            while not load.done():
                time.sleep(PAUSE)
                loaded.append(ask(rerank=False))
            load.result()
        times["A query while ingest runs flat out"] = np.array(loaded)

        time.sleep(2 * IDLE_SECONDS)  # the search is fitted again after an ingest
        before = server.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        idle = (server.cpu_seconds() - before) / IDLE_SECONDS
    yield (
        "Latency",
        [
            {"Milliseconds": name, "Times": str(len(taken))}
            | {f"p{p}": f"{np.percentile(taken, p):.1f}" for p in (5, 50, 95, 99)}
            for name, taken in times.items()
        ],
    )
    yield (
        "A lone query's stages",
        [
            {
                "Stage": name,
                "ms, p5 to p95": spread([each[name] for each in lone_stages], 1, (5, 95)),
            }
            for name in lone_stages[0]
        ],
    )
    yield "Idle", [{"An idle server's share of a core": f"{idle:.1%}"}]
