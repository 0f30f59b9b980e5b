import threading

import pytest

from service.search import reembedding as renewal
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, speck
from tests.services import eventually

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
def records(serve, bundled, tmp_path, monkeypatch):
    monkeypatch.setattr(renewal, "AT_ONCE", 4)
    with serve(HashEmbedder(bundled, "old"), tmp_path) as service:
        items = [{"id": n, "label": f"p{n}", "metadata": {"n": n}} for n in range(10)]
        add(service.http, *map(speck, range(10)), items=items, camera_id="door", track_id="7")
        return service.http.get("/gallery").json()["items"]


def assert_each_finds_itself(http, numbers):
    eventually(lambda: http.get("/readyz").status_code == 200)
    for number in numbers:
        matches = find(http, speck(number), top_k=100)
        assert (matches[0]["id"], matches[0]["score"]) == (str(number), pytest.approx(1, abs=2e-3))
        assert sorted(map(int, column(matches, "id"))) == list(numbers)


def test_a_new_model_resumes_where_it_stopped_and_searches_only_when_done(
    records, serve, bundled, tmp_path
):
    first = Gated(bundled, allowed=5)
    with serve(first, tmp_path) as service:
        http = service.http
        assert first.stuck.wait(60)
        assert_refused(post(http, "/query", gallery_id="0"), 503, "4 of 10 are done")
        assert_refused(http.get("/readyz"), 503, "4 of 10")
        assert http.get("/info").json()["embedding_again"] == {"done": 4, "total": 10}
        add(http, speck(10), id="10")  # cameras and deletions don't wait
        assert http.delete("/gallery/9").status_code == 204

    with serve(Gated(bundled, allowed=5 + 10), tmp_path) as service:  # and ten queries
        assert_each_finds_itself(service.http, [*range(9), 10])
        kept = service.http.get("/gallery?camera=door").json()["items"]
        assert kept == records[:9]
        assert service.http.get("/info").json()["embedding_again"] is None


def test_going_back_half_way_is_as_safe(records, serve, bundled, tmp_path):
    new = Gated(bundled, allowed=4)
    with serve(new, tmp_path):
        assert new.stuck.wait(60)
    with serve(HashEmbedder(bundled, "old"), tmp_path) as service:
        assert_each_finds_itself(service.http, range(len(records)))
