"""The whole service in the test's own process."""

import sqlite3
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

from fastapi.testclient import TestClient

from index.engines.faiss_cpu import CpuIndex
from index.engines.milvus import MilvusIndex
from service.api.app import create_app
from service.gallery.gallery import Gallery
from service.inference.engine import Engine
from service.store.audit import Trail
from service.store.keyring import Keyring
from service.store.postgres import Postgres
from service.store.sqlite import Sqlite


@contextmanager
def in_process(embedder, folder, postgres=None, milvus=None, **options):
    size = embedder.manifest.vector_size
    engine = Engine(embedder, MilvusIndex(size, milvus) if milvus else CpuIndex(size), "a test")
    with (
        closing(Postgres(postgres) if postgres else Sqlite(folder / "gallery.sqlite")) as database,
        closing(Gallery(database, engine, **options)) as gallery,
        closing(Trail(database)) as trail,
        closing(Keyring(database, {"owner": "key"})) as keyring,
    ):
        app = create_app(gallery, keyring, trail)
        with TestClient(app, headers={"Authorization": "Bearer key"}) as http:
            yield SimpleNamespace(http=http, app=app, gallery=gallery, database=database)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def eventually(condition, seconds=30):
    """For what a thread does in the background. The time allowed is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
