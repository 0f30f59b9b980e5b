import threading

import pytest

from service.search import reembedding, served
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, speck
from tests.services import eventually, in_process, run_sql

pytestmark = pytest.mark.every_engine


class Gated(HashEmbedder):
    """Fails once it has embedded `allowed` crops, as a killed server would stop."""

    def __init__(self, bundled, allowed):
        super().__init__(bundled, "new", size=32)
        self.left, self.stuck = allowed, threading.Event()

    def embed(self, pixels):
        if len(pixels) > self.left:
            self.stuck.set()
            raise RuntimeError("stopped")
        self.left -= len(pixels)
        return super().embed(pixels)


@pytest.fixture
def old(bundled):
    return HashEmbedder(bundled, "old")


@pytest.fixture
def records(serve, old, tmp_path, monkeypatch):
    monkeypatch.setattr(reembedding, "AT_ONCE", 4)
    with serve(old, tmp_path) as service:
        items = [{"id": n, "label": f"p{n}", "metadata": {"n": n}} for n in range(10)]
        add(service.http, *map(speck, range(10)), items=items, camera_id="door", track_id="7")
        return service.http.get("/gallery").json()["items"]


def assert_each_finds_itself(http, numbers):
    for number in numbers:
        matches = find(http, speck(number), top_k=100)
        assert (matches[0]["id"], matches[0]["score"]) == (str(number), pytest.approx(1, abs=2e-3))
        assert sorted(map(int, column(matches, "id"))) == list(numbers)


def serves(http, model):
    info = http.get("/info").json()
    return info["model"].endswith(model) and not (info["embedding_again"] or info["next_model"])


def test_the_old_model_serves_until_the_new_one_has_described_every_crop(
    records, serve, bundled, old, tmp_path
):
    new = Gated(bundled, allowed=5)
    with serve(new, tmp_path, copies=[old]) as service:
        http = service.http
        cursor = http.get("/gallery?limit=6").json()["next_cursor"]
        assert new.stuck.wait(60)
        assert http.get("/readyz").is_success
        assert http.get("/info").json()["embedding_again"] == {"done": 4, "total": 10}
        add(http, speck(10), id="10")
        http.delete("/gallery/9")
        assert_each_finds_itself(http, [*range(9), 10])
        assert http.get("/info").json()["model"].endswith("old")

        new.left = 1000
        eventually(lambda: find(http, gallery_id=0) and serves(http, "new"))  # none is refused
        assert_each_finds_itself(http, [*range(9), 10])
        assert http.get(f"/gallery?camera=door&cursor={cursor}").json()["items"] == records[6:9]


def test_with_no_copy_of_the_old_model_it_resumes_and_searches_only_when_done(
    records, serve, bundled, tmp_path
):
    first = Gated(bundled, allowed=5)
    with serve(first, tmp_path) as service:
        http = service.http
        assert first.stuck.wait(60)
        assert_refused(post(http, "/query", gallery_id="0"), 503, "4 of 10 are done")
        assert_refused(http.get("/readyz"), 503, "4 of 10")
        add(http, speck(10), id="10")  # cameras and deletions don't wait
        assert http.delete("/gallery/9").status_code == 204

    with serve(Gated(bundled, allowed=5 + 10), tmp_path) as service:  # and ten queries
        eventually(lambda: serves(service.http, "new"))
        assert_each_finds_itself(service.http, [*range(9), 10])
        assert service.http.get("/gallery?camera=door").json()["items"] == records[:9]


@pytest.mark.parametrize("has_copy", [False, True])
def test_going_back_half_way_is_as_safe(records, serve, bundled, old, tmp_path, has_copy):
    new = Gated(bundled, allowed=5)
    with serve(new, tmp_path, copies=[old] * has_copy) as service:
        assert new.stuck.wait(60)
        add(service.http, speck(10), id="10")
    with serve(old, tmp_path) as service:
        eventually(lambda: serves(service.http, "old"))
        assert_each_finds_itself(service.http, range(11))


def test_a_damaged_picture_is_named_and_skipped_and_old_descriptors_go(
    bundled, old, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(served, "GRACE_SECONDS", 0)
    with in_process(old, tmp_path) as service:
        add(service.http, speck(0), speck(1), items=[{"id": "broken"}, {"id": "whole"}])
    run_sql(path := service.database.path, "UPDATE images SET data = x'ffd8' WHERE key = 1")
    with in_process(HashEmbedder(bundled, "new"), tmp_path, copies=[old]) as service:
        eventually(lambda: serves(service.http, "new"))
        found = {match["id"]: match["score"] for match in find(service.http, speck(1))}
        (entry,) = service.http.get("/audit?action=change_model").json()["items"]
        eventually(lambda: run_sql(path, "SELECT DISTINCT model FROM descriptors") == [("new",)])
    assert found == {"whole": pytest.approx(1, abs=2e-3), "broken": 0}
    assert entry["details"]["damaged"] == ["broken"]
    assert "'broken' is damaged" in caplog.text
