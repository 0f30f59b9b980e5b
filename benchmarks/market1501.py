"""All of Market-1501's test set through HTTP, against a fresh default server.

python -m benchmarks.market1501 FOLDER [options of `passerby serve`]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.servers import passerby
from index.metrics.ranking import accuracy
from index.scoring.search import MAX_TOP_K
from model.datasets.layouts import read_test_set
from model.datasets.samples import Sample
from service.cli.terminal import print_table
from service.client.http import Client
from service.evaluation.ranking import labels_of
from service.sources.folder import FolderSource
from service.sources.sending import send


def ingest(client: Client, gallery: list[Sample]) -> dict[str, list[int]]:
    """Each id's rows in `gallery`: several, where the data set holds one picture twice."""
    paths = [sample.path for sample in gallery]
    rows: dict[str, list[int]] = {}
    start = time.perf_counter()
    for row, fate in enumerate(send(client, map(FolderSource(paths[0].parent).offer, paths))):
        if fate.id is None:
            sys.exit(f"{fate.name}: {fate.error}")
        rows.setdefault(fate.id, []).append(row)
    rate = len(paths) / (time.perf_counter() - start)
    print(f"{len(paths):,} crops sent, {len(rows):,} stored, {rate:.0f} crops/s", flush=True)
    return rows


def ask(client: Client, rerank: bool, query: Sample) -> list[str]:
    reply = client.query([query.path.read_bytes()], top_k=MAX_TOP_K, rerank=rerank)
    return [match["id"] for match in reply["matches"]]


def main(folder: str, *options: str) -> None:
    queries, gallery = read_test_set(Path(folder))
    table: list[dict[str, Any]] = []
    with (
        tempfile.TemporaryDirectory() as data,
        passerby(Path(data), *options) as server,
        ThreadPoolExecutor(2) as pool,
    ):
        client = server.client
        rows = ingest(client, gallery)
        for rerank in (False, True):
            replies = pool.map(partial(ask, client, rerank), queries)
            rankings = (np.concatenate([rows[each] for each in ids]) for ids in replies)
            result = accuracy(rankings, labels_of(queries), labels_of(gallery))
            table.append({"rerank": rerank} | result.summary())
    print_table(table)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
