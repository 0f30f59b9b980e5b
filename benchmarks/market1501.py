"""All of Market-1501's test set through HTTP, against a fresh default server.

python -m benchmarks.market1501 FOLDER [options of `passerby serve`]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.servers import passerby
from index.metrics import accuracy
from index.search import MAX_TOP_K
from model.datasets.layouts import read_test_set
from model.datasets.samples import Sample
from service.cli.terminal import print_table
from service.client import Client
from service.evaluation import labels_of
from service.sources.folder import FolderSource

TIMED_QUERIES = 300


def ingest(client: Client, gallery: list[Sample]) -> dict[str, list[int]]:
    """Each id's rows in `gallery`: several, where the data set holds one picture twice."""
    paths = [sample.path for sample in gallery]
    rows: dict[str, list[int]] = {}
    start = time.perf_counter()
    for row, (path, outcome) in enumerate(FolderSource(paths[0].parent, {}).send(client, paths)):
        if outcome.id is None:
            sys.exit(f"{path}: {outcome.error}")
        rows.setdefault(outcome.id, []).append(row)
    rate = len(paths) / (time.perf_counter() - start)
    print(f"{len(paths):,} crops sent, {len(rows):,} stored, {rate:.0f} crops/s", flush=True)
    return rows


def latencies(client: Client, queries: list[Sample]) -> dict[bool, list[float]]:
    """Milliseconds for a lone top-10 query, with and without re-ranking in turn."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for query in queries[:: max(1, len(queries) // TIMED_QUERIES)]:
        picture = query.path.read_bytes()
        for rerank, taken in times.items():
            start = time.perf_counter()
            client.query([picture], rerank=rerank)
            taken.append(1000 * (time.perf_counter() - start))
    return times


def main(folder: str, *options: str) -> None:
    queries, gallery = read_test_set(Path(folder))
    table: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as data, passerby(Path(data), *options) as server:
        client = server.client
        rows = ingest(client, gallery)
        for rerank, taken in latencies(client, queries).items():
            replies = (
                client.query([q.path.read_bytes()], top_k=MAX_TOP_K, rerank=rerank) for q in queries
            )
            rankings = (np.concatenate([rows[m["id"]] for m in r["matches"]]) for r in replies)
            result = accuracy(rankings, labels_of(queries), labels_of(gallery))
            table.append(
                {"rerank": rerank}
                | result.summary()
                | {f"p{p} ms": f"{np.percentile(taken, p):.1f}" for p in (50, 95)}
            )
    print_table(table)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
