import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from index.faiss_cpu import CpuIndex
from service.errors import ServiceError
from service.gallery.follower import Follower
from service.store.database import open_database
from service.store.schema import tables
from service.store.store import Store
from tests.calls import add, assert_refused, column, find, post
from tests.pictures import crop


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_the_migrations_make_the_schema_and_commits_are_durable(tmp_path):
    with open_database(tmp_path / "what?%20.sqlite").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables) == []
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    open_database(tmp_path / "db").dispose()
    run_sql(tmp_path / "db", "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ServiceError, match="newer Passerby"):
        open_database(tmp_path / "db")


def test_another_models_gallery_is_refused_until_it_is_empty(http, gallery, tmp_path):
    other = replace(gallery.manifest, id="other")
    add(http, crop(), id="x")
    with pytest.raises(ServiceError, match="made by another model"):
        Store(tmp_path / "gallery.sqlite", other)
    http.delete("/gallery/x")
    with closing(Store(tmp_path / "gallery.sqlite", other)) as store:
        assert store.counts_by_camera() == {}
    assert run_sql(tmp_path / "gallery.sqlite", "SELECT * FROM images") == []


def test_a_new_index_is_rebuilt_from_the_store(http, gallery):
    add(http, *(crop(seed=n) for n in range(3)), items=[{"id": n} for n in range(3)])
    http.delete("/gallery/1")
    index = CpuIndex(gallery.manifest.vector_size)
    Follower(gallery.store, index).catch_up()
    assert len(index) == 2


def test_a_transaction_that_fails_part_way_leaves_nothing(http, tmp_path):
    database = tmp_path / "gallery.sqlite"
    run_sql(database, "ALTER TABLE images RENAME TO away")
    assert_refused(post(http, "/gallery", crop()), 503, "the store is unavailable")
    run_sql(database, "ALTER TABLE away RENAME TO images")
    assert find(http, crop()) == []
    assert column(add(http, crop()), "status") == ["created"]
