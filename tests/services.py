"""The whole service in the test's own process."""

import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from fastapi.testclient import TestClient

from index.engines.faiss_cpu import CpuIndex
from service.api.app import create_app
from service.app import Plan, running
from service.inference.engine import Engine
from service.store.postgres import Postgres
from service.store.sqlite import Sqlite


@cache
def empty_gallery():
    """Copying a migrated file saves each test a fifth of a second."""
    with tempfile.TemporaryDirectory() as folder:
        Sqlite(file := Path(folder, "gallery.sqlite")).close()
        return file.read_bytes()


@contextmanager
def in_process(embedder, folder, postgres=None, milvus=None, copies=(), **options):
    """`copies` are the other models that the data folder has a copy of."""

    def engine(model):
        size = model.manifest.vector_size
        if not milvus:
            return Engine(model, CpuIndex(size), "a test")
        from index.engines.milvus import MilvusIndex

        return Engine(model, MilvusIndex(size, milvus), "a test")

    def engine_of(model_id):
        return next((engine(m) for m in (embedder, *copies) if m.manifest.id == model_id), None)

    file = folder / "gallery.sqlite"
    if not (postgres or milvus or file.exists()):  # in Milvus, each gallery needs an id of its own
        file.write_bytes(empty_gallery())
    plan = Plan(engine(embedder), {"owner": "key"}, engine_of, **options)
    with (
        closing(Postgres(postgres) if postgres else Sqlite(file)) as database,
        running(database, plan) as backend,
        TestClient(app := create_app(backend), headers={"Authorization": "Bearer key"}) as http,
    ):
        yield SimpleNamespace(http=http, app=app, backend=backend, database=database)


def sync_of(service):
    return service.backend.models.current.sync


def in_any_file(folder, *needles):
    files = [path for path in folder.iterdir() if path.is_file()]
    return any(needle in read_apart(path) for path in files for needle in needles)


def read_apart(path):
    """Closing a database's file in this process would drop SQLite's locks on it."""
    return subprocess.run(["cat", path], capture_output=True).stdout


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def eventually(condition, seconds=30):
    """For what a thread does in the background. The time allowed is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
