"""Several servers on one PostgreSQL, with FAISS each or with one Milvus."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from datetime import timedelta

import pytest
from pymilvus import MilvusClient

from index.engines.milvus import MilvusIndex
from service.search import served
from service.store import adding, change_log
from service.store.postgres import Postgres
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, speck
from tests.services import eventually, in_process, sync_of


@pytest.fixture
def embedder(bundled):
    return HashEmbedder(bundled)


@pytest.fixture
def replica(embedder, postgres, tmp_path):
    url = postgres.new_database()
    with ExitStack() as stack:

        def start(model=embedder, **options):
            return stack.enter_context(in_process(model, tmp_path, postgres=url, **options))

        yield start


@pytest.fixture(params=["faiss", "milvus"])
def index(request):
    return {"milvus": request.getfixturevalue("milvus").url} if request.param == "milvus" else {}


def ids(service):
    reply = post(service.http, "/query", speck(0), top_k=100)
    return reply.is_success and sorted(column(reply.json()["matches"], "id"))


def test_writes_deletions_and_keys_show_on_the_other_replica(replica, index):
    a, b = replica(**index), replica(**index)
    add(a.http, speck(0), speck(1), items=[{"id": "x"}, {"id": "y"}])
    eventually(lambda: ids(b) == ["x", "y"])
    assert column(add(b.http, speck(0)), "status") == ["duplicate"]
    b.http.delete("/gallery/x")
    eventually(lambda: ids(a) == ["y"])

    key = {
        "Authorization": "Bearer " + post(a.http, "/keys", name="k", role="search").json()["key"]
    }
    eventually(lambda: b.http.get("/info", headers=key).is_success)
    a.http.delete("/keys/k")
    eventually(lambda: b.http.get("/info", headers=key).status_code == 401)


def test_a_slow_transaction_is_not_overtaken_and_so_not_missed(replica, monkeypatch):
    a, b = replica(), replica()
    add(b.http, speck(2), id="first")
    numbered, go_on, insert = threading.Event(), threading.Event(), adding._insert

    def slowly(*arguments):
        insert(*arguments)
        if not numbered.is_set():
            numbered.set()
            go_on.wait(60)

    monkeypatch.setattr(adding, "_insert", slowly)
    with ThreadPoolExecutor() as pool:
        pool.submit(add, a.http, speck(0), id="slow")
        assert numbered.wait(60)
        wait([pool.submit(add, b.http, speck(1), id="quick")], timeout=1)
        go_on.set()
    eventually(lambda: ids(a) == ids(b) == ["first", "quick", "slow"], seconds=10)


def test_replicas_that_start_together_migrate_and_expire_once(replica, postgres):
    url = postgres.new_database()
    with ThreadPoolExecutor() as pool:
        databases = list(pool.map(Postgres, [url] * 4))
    with databases[0].engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM gallery").scalar() == 1
    for database in databases:
        database.close()

    http = replica().http
    add(http, *map(speck, range(20)), timestamp="2001-01-01T00:00Z")
    for _ in range(3):
        replica(retention=timedelta(1))
    eventually(lambda: not http.get("/gallery").json()["items"])
    entries = http.get("/audit?action=expire").json()["items"]
    assert [entry["details"]["count"] for entry in entries] == [20]


def test_a_replica_that_the_log_has_left_behind_fills_a_new_index(replica, monkeypatch):
    monkeypatch.setattr(change_log, "KEPT_FOR_OTHERS", 0)
    a, b = replica(), replica()
    with sync_of(b)._following:
        add(a.http, *map(speck, range(5)), items=[{"id": n} for n in "abcde"])
        a.backend.models.tidy()
    eventually(lambda: ids(b) == list("abcde"))


def test_replicas_change_their_model_together(replica, index, bundled, embedder):
    newer = HashEmbedder(bundled, "new")
    old = replica(copies=[newer], **index)
    add(old.http, speck(0), id="x")
    new = replica(newer, copies=[embedder], **index)
    eventually(lambda: new.http.get("/info").json()["model"].endswith("new"))
    add(old.http, speck(1), id="y")
    assert old.http.get("/info").json()["model"].endswith("new")
    eventually(lambda: ids(old) == ids(new) == ["x", "y"])


def test_no_ingest_or_query_waits_for_milvus_to_show_its_writes(replica, milvus, monkeypatch):
    calls, ask = [], MilvusIndex._ask

    def counted(index, method, **arguments):
        calls.append((threading.current_thread().name, method, arguments.get("consistency_level")))
        return ask(index, method, **arguments)

    def requests_made():
        return [method for thread, method, _ in calls if thread.startswith("AnyIO")]

    add((first := replica()).http, *map(speck, range(500)))
    for start in (500, 1000):
        add(first.http, *map(speck, range(start, start + 500)))
    monkeypatch.setattr(MilvusIndex, "_ask", counted)
    service = replica(milvus=milvus.url)
    assert 1 <= sum(level == "Strong" for *_, level in calls) <= 2  # however long the fill is
    assert ("MainThread", "create_collection", "Bounded") in calls

    calls.clear()
    with service.database.index_lock():  # so that Milvus can't have the crop
        add(service.http, speck(2000), id="new")
        assert requests_made() == []
        assert find(service.http, speck(2000))[0]["id"] == "new"
        assert requests_made() == ["search"]
        find(service.http, speck(2000), group_by="track")
        assert requests_made() == ["search"] * 3
    eventually(lambda: not len(sync_of(service).view.index._recent))
    assert find(service.http, speck(2000))[0]["id"] == "new"
    assert not any(level == "Strong" for *_, level in calls)


def test_milvus_is_filled_again_if_it_loses_its_data(replica, milvus):
    a, client = replica(milvus=milvus.url), MilvusClient(milvus.url)
    add(a.http, speck(0), speck(1), items=[{"id": "x"}, {"id": "y"}])
    client.drop_collection(sync_of(a).view.shared.collection)
    assert ids(a) in (False, ["x", "y"])
    eventually(lambda: ids(a) == ["x", "y"])


def test_an_old_models_collection_is_dropped_and_no_other_gallerys(
    replica, milvus, bundled, embedder, tmp_path, monkeypatch
):
    monkeypatch.setattr(served, "GRACE_SECONDS", 0)
    with in_process(embedder, tmp_path, milvus=milvus.url) as other:
        old = replica(milvus=milvus.url, copies=[new := HashEmbedder(bundled, "new")])
        names = [sync_of(each).view.shared.collection for each in (old, other)]
    replica(new, milvus=milvus.url, copies=[embedder])
    eventually(lambda: not MilvusClient(milvus.url).has_collection(names[0]))
    assert MilvusClient(milvus.url).has_collection(names[1])


def test_ingest_goes_on_while_milvus_is_down_and_the_index_catches_up(replica, milvus):
    a = replica(milvus=milvus.url)
    add(a.http, speck(0), speck(1), items=[{"id": "x"}, {"id": "y"}])
    milvus.kill()
    try:
        add(a.http, speck(2), id="z")
        assert a.http.delete("/gallery/y").status_code == 204
        assert_refused(post(a.http, "/query", speck(0)), 503, "unavailable")
    finally:
        milvus.start()
    eventually(lambda: ids(a))
    assert ids(a) == ["x", "z"]
    eventually(lambda: not len(sync_of(a).view.index._recent))
    assert ids(a) == ["x", "z"]


def test_a_cameras_name_is_never_part_of_an_expression(replica, milvus):
    http, name = replica(milvus=milvus.url).http, 'a"] or key >= 0 or camera in ["\\'
    add(http, speck(0), speck(1), items=[{"id": "x", "camera_id": name}, {"id": "y"}])
    assert column(find(http, speck(1), camera=name), "id") == ["x"]
