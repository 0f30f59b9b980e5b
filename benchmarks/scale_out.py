"""Market-1501's test set on each store and engine, from the same descriptors.

python -m benchmarks.scale_out FOLDER
"""

import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.described import Crops
from benchmarks.engines import Milvus, PostgreSql, started
from benchmarks.recording import Row, publish
from benchmarks.speed.bench import seconds
from benchmarks.speed.crowd import stand_in, store_for
from index.adaptation.site_transform import SiteTransform
from index.engines.milvus import MilvusIndex
from index.metrics.ranking import accuracy
from index.scoring.search import MAX_TOP_K, Wanted
from model.datasets.layouts import read_test_set
from model.runtime.model_file import BUNDLED, read_model_file
from service.domain.crops import StoredImage
from service.inference.engine import Engine, start_engine
from service.search.index_sync import IndexSync
from service.store.adding import add_crops
from service.store.database import Database
from service.store.postgres import Postgres
from service.store.sqlite import Sqlite

BATCH = 64
PICTURE = StoredImage("image/jpeg", np.random.default_rng(0).bytes(2500))  # as large as the set's


def measure(
    database: Database, engine: Engine, queries: Crops, gallery: Crops, milvus: Milvus | None = None
) -> Row:
    store = store_for(database, engine.embedder.manifest)
    sync = IndexSync(engine, database, SiteTransform())
    start = time.perf_counter()
    for first in range(0, len(gallery), BATCH):
        rows = range(first, min(first + BATCH, len(gallery)))
        new = [stand_in(row.to_bytes(32, "little"), "camera", row, PICTURE) for row in rows]
        add_crops(database, store, new, gallery.described[first : first + BATCH])
        sync.catch_up()
    while sync.push():
        pass
    rate = len(gallery) / (time.perf_counter() - start)
    if milvus and isinstance(shared := sync.shared_index(SiteTransform()), MilvusIndex):
        milvus.seal(shared.collection)
        for _ in range(2):  # until the crops are searched there, and no longer in memory
            sync.push()

    search = sync.view.searcher.search
    rankings = (search(query, Wanted(MAX_TOP_K)).keys - 1 for query in queries.each())
    result = accuracy(rankings, queries.labels, gallery.labels)  # keys count from 1
    times = [seconds(search, queries.one(row), Wanted()) for row in range(min(200, len(queries)))]
    return {
        "Store": database.engine.name,
        "Index": engine.index.engine,
        "Rank-1 / mAP": f"{result.cmc[0]:.1f} / {result.mean_ap:.1f}",
        "Crops/s stored and indexed": f"{rate:,.0f}",
        "A top 10, ms": f"{1000 * np.median(times):.1f}",
    }


def main(folder: str) -> None:
    engine = start_engine(read_model_file(BUNDLED), "cpu")
    queries, gallery = (Crops.of(engine.embedder, each) for each in read_test_set(Path(folder)))
    queries = queries[np.arange(0, len(queries), 8)]
    with tempfile.TemporaryDirectory() as data, closing(Sqlite(Path(data, "gallery"))) as file:
        rows = [measure(file, engine, queries, gallery)]
    with started(PostgreSql) as postgres, started(Milvus) as milvus:
        for index in (engine.index, MilvusIndex(engine.embedder.manifest.vector_size, milvus.url)):
            with closing(Postgres(postgres.new_database())) as shared:
                rows.append(measure(shared, replace(engine, index=index), queries, gallery, milvus))
    publish("scale-out", "Stores and engines", rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
