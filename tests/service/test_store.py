from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from service.domain.errors import ServiceError
from service.store.postgres import Postgres
from service.store.schema import tables
from service.store.sqlite import Sqlite
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, noise, speck
from tests.pictures import crop
from tests.services import eventually, in_process, run_sql


def test_the_migrations_make_the_schema_and_commits_are_durable(tmp_path):
    with closing(Sqlite(tmp_path / "what?%20.sqlite")) as database, database.transaction() as db:
        assert compare_metadata(MigrationContext.configure(db), tables) == []
        assert db.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_the_migrations_make_the_same_schema_in_postgres(postgres):
    with closing(Postgres(postgres.new_database())) as database, database.transaction() as db:
        assert compare_metadata(MigrationContext.configure(db), tables) == []


@pytest.mark.parametrize("url", ["secret", "mysql://a:secret@b/c", "postgres://a:secret@x@b/c"])
def test_a_bad_database_url_is_named_and_not_shown(url):
    with pytest.raises(ServiceError, match="database_url") as refusal:
        Postgres(url)
    assert "secret" not in str(refusal.value)


def test_a_database_of_the_first_format_opens_whole(bundled, tmp_path):
    model, config = HashEmbedder(bundled), Config()
    config.set_main_option("script_location", "service.store:migrations")
    engine = sa.create_engine(f"sqlite:///{tmp_path}/gallery.sqlite", poolclass=sa.NullPool)
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, "0001")
        run = config.attributes["connection"].exec_driver_sql
        run("INSERT INTO crops VALUES (5, 'x', x'00', 'door', 0, '7', 'Ann', '{\"a\": 1}')")
        vector = model.vector(noise(1)).astype("<f2").tobytes()
        run("INSERT INTO descriptors VALUES (5, 'hash', ?, x'')", (vector,))
        run("INSERT INTO images VALUES (5, 'image/png', ?)", (speck(1),))
        run("INSERT INTO changes VALUES (1, 5)")
    with in_process(model, tmp_path) as service:
        (match,) = find(service.http, speck(1))
        assert (match["id"], match["label"], match["metadata"]) == ("x", "Ann", {"a": 1})
        assert match["score"] > 0.999
        assert service.http.get(match["image_url"]).content == speck(1)


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    Sqlite(tmp_path / "db").close()
    run_sql(tmp_path / "db", "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ServiceError, match="newer Passerby"):
        Sqlite(tmp_path / "db")


def test_the_change_log_does_not_outgrow_the_gallery(bundled, tmp_path):
    with in_process(HashEmbedder(bundled), tmp_path) as service:
        add(service.http, *map(speck, range(9)), label="gone")
        add(service.http, speck(9), id="kept")
        service.http.delete("/gallery?label=gone")
        eventually(lambda: len(run_sql(service.database.path, "SELECT * FROM changes")) == 1)
    with in_process(HashEmbedder(bundled), tmp_path) as service:
        assert column(find(service.http, speck(0)), "id") == ["kept"]


def test_a_transaction_that_fails_part_way_leaves_nothing(http, tmp_path):
    database = tmp_path / "gallery.sqlite"
    run_sql(database, "ALTER TABLE images RENAME TO away")
    assert_refused(post(http, "/gallery", crop()), 503, "the store is unavailable")
    run_sql(database, "ALTER TABLE away RENAME TO images")
    assert find(http, crop()) == []
    assert column(add(http, crop()), "status") == ["created"]
