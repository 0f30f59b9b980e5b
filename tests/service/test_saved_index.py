import pytest

from service.search import index_sync
from service.store import change_log, saved_index
from service.store.schema import index_pieces
from tests.calls import add, column, find, post
from tests.hash_model import HashEmbedder, speck
from tests.services import sync_of


@pytest.mark.parametrize("serve", ["embedded", "postgres"], indirect=True)
def test_a_start_reads_the_saved_pieces_which_never_outlast_a_change(
    serve, bundled, tmp_path, monkeypatch
):
    def pieces():
        return [
            row.number for row in service.database.rows(index_pieces.select().order_by("number"))
        ]

    def save():
        while sync_of(service).save():
            pass

    for module in (change_log, saved_index):
        monkeypatch.setattr(module, "PIECE_KEYS", 8)
    monkeypatch.setattr(index_sync, "SAVED_FROM", 0)
    items = [
        {
            "id": n,
            "camera_id": "ab"[n % 2] if n % 3 else None,
            "timestamp": f"2026-03-14T00:{n:02}Z",
        }
        for n in range(1, 60)
    ]
    with serve(HashEmbedder(bundled), tmp_path) as service:
        add(service.http, *map(speck, range(1, 60)), items=items)
        save()
        assert pieces() == list(range(7))
        monkeypatch.setattr(index_sync, "SAVED_FROM", 1000)
        service.http.delete("/gallery", params={"id": [3, *range(16, 24)]})
        post(service.http, "/shift-times", camera="a", since="2026-03-14T00:50Z", by="1h")
        assert pieces() == [1, 3, 4, 5]
        asked = [{}, {"camera": "b"}, {"since": "2026-03-14T01:00Z"}, {"group_by": "camera"}]
        before = [find(service.http, speck(9), top_k=100, **each) for each in asked]

    read, unpacked = [], saved_index._unpacked
    monkeypatch.setattr(saved_index, "_unpacked", lambda data: read.append(1) or unpacked(data))
    with serve(HashEmbedder(bundled), tmp_path) as service:
        after = [find(service.http, speck(9), top_k=100, **each) for each in asked]
    assert [column(matches, "id") for matches in after] == [column(m, "id") for m in before]
    assert (len(read), len(after[0])) == (4, 50)
