"""A gallery that the released version wrote opens whole. See tests/released/README.md."""

import json
import lzma
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from model.runtime.pictures import decode
from service.alerts import standing_queries
from service.alerts.webhook_sender import WebhookSender
from tests.calls import add, column, find
from tests.hash_model import HashEmbedder, noise, speck
from tests.services import eventually, in_any_file, in_process, run_sql
from tests.sites import SiteEmbedder

RELEASED = Path(__file__).parents[1] / "released"
ANSWERS = json.loads(lzma.decompress((RELEASED / "answers.json.xz").read_bytes()))


class Then(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromisoformat(ANSWERS["standing"][0]["created"]).astimezone(UTC)


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, tmp_path, monkeypatch):
    """The folder, and the address of a PostgreSQL database with the same rows."""
    monkeypatch.setattr(standing_queries, "datetime", Then)  # so that they haven't expired
    monkeypatch.setattr(WebhookSender, "dispatch", lambda _: None)  # its address is nobody's
    file = tmp_path / "gallery.sqlite"
    file.write_bytes(lzma.decompress((RELEASED / "gallery.sqlite.xz").read_bytes()))
    if request.param == "sqlite":
        return tmp_path, None
    url, config = request.getfixturevalue("postgres").new_database(), Config()
    config.set_main_option("script_location", "service.store:migrations")
    source = sa.create_engine(f"sqlite:///{file}", poolclass=sa.NullPool)
    target = sa.create_engine(url.replace("://", "+psycopg://"), poolclass=sa.NullPool)
    with source.connect() as reading, target.begin() as writing:
        config.attributes["connection"] = writing
        command.upgrade(config, "0004")
        (tables := sa.MetaData()).reflect(reading)
        for table in tables.sorted_tables:
            writing.execute(table.delete())
            writing.execute(table.insert(), [r._asdict() for r in reading.execute(table.select())])
        for table in ("crops", "changes", "audit", "arrivals"):
            key = "key" if table == "crops" else "position"
            sequence = f"pg_get_serial_sequence('{table}', '{key}')"
            writing.exec_driver_sql(f"SELECT setval({sequence}, max({key})) FROM {table}")
    return tmp_path, url


def holds(new, old):
    return len(new) == len(old) and all(
        b.items() <= a.items() for a, b in zip(new, old, strict=True)
    )


def test_it_opens_whole(bundled, stored):
    with in_process(SiteEmbedder(bundled), *stored) as service:
        http = service.http
        trail = http.get("/audit?limit=1000").json()["items"]
        assert holds(trail[-len(ANSWERS["audit"]) :], ANSWERS["audit"])
        records = http.get("/gallery?limit=1000").json()["items"]
        assert holds(records, ANSWERS["records"])
        assert http.get(f"/gallery?cursor={ANSWERS['cursor']}").json()["items"] == records[303:]
        assert holds(http.get("/standing-queries").json()["items"], ANSWERS["standing"])
        assert http.get("/adapt").json()["metric"]["time"] == ANSWERS["metric"]["time"]
        assert http.get("/info", headers={"Authorization": f"Bearer {ANSWERS['key']}"}).is_success
        assert http.get("/info").json()["counts"]["crops"] == len(records)
        assert decode(http.get("/gallery/c/image").content).tobytes() == noise(1002).tobytes()
        assert find(http, speck(1002), camera_id="door")[0]["id"] == "c"

        tracks = {record["id"]: record["track"] for record in records}
        assert tracks["a"] == tracks["b"]
        assert len(set(tracks.values())) == len(tracks) - 1
        assert column(http.get("/gallery?label=zoË").json()["items"], "id") == ["a", "b"]

        add(http, speck(1000), id="again", camera_id="door", timestamp="2026-03-14T12:00Z")
        eventually(lambda: len(http.get("/alerts").json()["items"]) == 2)
        alerts = http.get("/alerts").json()["items"]
        assert [(a["standing_query"]["name"], a["match"]["id"]) for a in alerts] == [
            ("By id", "again"),
            ("By picture", "sighted"),
        ]


def test_it_is_embedded_again_for_a_new_model_and_keeps_its_order(bundled, stored):
    with in_process(HashEmbedder(bundled, "new"), *stored) as service:
        eventually(lambda: service.http.get("/readyz").is_success)
        assert holds(service.http.get("/gallery?limit=1000").json()["items"], ANSWERS["records"])
        assert find(service.http, speck(1002), camera_id="door")[0]["id"] == "c"


@pytest.mark.parametrize("stored", ["sqlite"], indirect=True)
def test_its_file_now_shrinks_and_holds_nothing_of_its_deleted_crop(bundled, stored):
    with in_process(SiteEmbedder(bundled), *stored) as service:
        assert run_sql(service.database.path, "PRAGMA auto_vacuum") == [(1,)]
        assert run_sql(service.database.path, "PRAGMA integrity_check") == [("ok",)]
        assert not in_any_file(stored[0], b"Forgotten Name")
        assert service.database.path.stat().st_mode & 0o077 == 0
