from datetime import UTC, datetime, timedelta

import pytest

from service.domain.durations import parse_duration
from service.domain.errors import ServiceError
from service.ingest import corrections
from service.settings import ServerSettings
from tests.calls import add, assert_refused, column, find, post
from tests.hash_model import HashEmbedder, noise, speck
from tests.services import eventually, in_any_file, in_process

ITEMS = [
    {"id": "a", "camera_id": "door", "track_id": "1", "label": "Ann"},
    {"id": "b", "camera_id": "door", "track_id": "2"},
    {"id": "c", "camera_id": "yard", "track_id": "1", "label": "Ann"},
    {"id": "d"},
]


@pytest.fixture
def embedder(bundled):
    return HashEmbedder(bundled)


@pytest.fixture
def filled(http):
    timed = [item | {"timestamp": f"2026-03-14T0{n}:00Z"} for n, item in enumerate(ITEMS)]
    add(http, *map(speck, range(4)), items=timed)
    return http


def left(http):
    return "".join(sorted(column(find(http, speck(0)), "id")))


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ("label=Ann", "bd"),
        ("label=ANN", "bd"),
        ("track_id=2", "acd"),
        ("track_id=1&camera=yard", "abd"),
        ("camera=door", "cd"),
        ("since=2026-03-14T01:00Z&until=2026-03-14T02:00Z", "ad"),
        ("id=a&id=d&id=z", "bc"),
        ("label=Bob", "abcd"),
    ],
)
@pytest.mark.every_engine
def test_a_bulk_delete_takes_what_passes_every_filter(filled, filters, kept, monkeypatch):
    monkeypatch.setattr(corrections, "AT_ONCE", 1)
    gone = 4 - len(kept)
    assert len(filled.get(f"/gallery?{filters}").json()["items"]) == gone
    assert filled.delete(f"/gallery?{filters}&dry_run=1").json() == {"deleted": 0, "matched": gone}
    assert filled.delete(f"/gallery?{filters}").json() == {"deleted": gone, "matched": gone}
    assert left(filled) == kept


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ("", "say what to delete"),
        ("dry_run=false&exclude_camera=door", "say what to delete"),
        ("camera=door&label=", "label: "),
        ("camera=door&until=", "until: "),
        ("camera=door&lable=Ann", "lable: no such field"),
        ("camera=Door", "match exactly"),
        ("track_id=1", "several tracks"),
        ("until=2027-01-01T00:00Z&exclude_camera=dor", "no camera is called"),
    ],
)
def test_an_unclear_bulk_delete_is_refused(filled, filters, cause):
    assert_refused(filled.delete(f"/gallery?{filters}"), 422, cause)
    assert left(filled) == "abcd"


def test_filters_in_a_body_are_not_ignored(filled):
    reply = filled.request("DELETE", "/gallery?camera=door", data={"label": "Ann"})
    assert_refused(reply, 422, "in the URL")
    assert left(filled) == "abcd"


def test_a_deleted_crop_leaves_every_file(filled, embedder, tmp_path):
    traces = filled.get("/gallery/b/image").content, embedder.vector(noise(1)).astype("<f2").data
    assert all(in_any_file(tmp_path, trace) for trace in traces)
    filled.delete("/gallery/b")
    eventually(lambda: not in_any_file(tmp_path, *traces))


def test_a_label_is_deleted_in_every_spelling(http):
    spellings = ["Zoë Ann", "zoe\u0308  ann", "\uff3aOË\u00a0ANN\u200b", "Zoe Ann"]
    add(http, *map(speck, range(4)), items=[{"label": label} for label in spellings])
    assert http.delete("/gallery", params={"label": "ZOË ANN"}).json()["deleted"] == 3
    assert column(http.get("/gallery").json()["items"], "label") == ["Zoe Ann"]


def test_old_crops_expire_only_if_a_retention_is_set_and_it_is_remembered(embedder, tmp_path):
    ages = [{"id": n, "timestamp": str(datetime.now(UTC) - timedelta(n))} for n in (29, 31)]
    with in_process(embedder, tmp_path) as service:
        add(service.http, speck(0), speck(1), items=ages)
        old = service.http.get("/gallery/31/image").content
    with in_process(embedder, tmp_path) as service:
        assert left(service.http) == "2931"
    with in_process(embedder, tmp_path, retention=timedelta(30)) as service:
        eventually(lambda: left(service.http) == "29" and not in_any_file(tmp_path, old))
        (entry,) = service.http.get("/audit?action=expire").json()["items"]
        assert (entry["who"], entry["details"]["count"]) == ("server", 1)
    with in_process(embedder, tmp_path) as service:
        assert service.http.get("/info").json()["retention_seconds"] == 30 * 86400
        assert_refused(post(service.http, "/gallery", speck(1), **ages[1]), 422, "past retention")
    with in_process(embedder, tmp_path, retention=timedelta()) as service:
        assert add(service.http, speck(1), **ages[1])[0]["status"] == "created"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30d", 30 * 86400), (" 2 Weeks", 14 * 86400), ("1h30min", 5400), ("Off", 0)],
)
def test_spellings_of_a_retention(text, seconds):
    assert ServerSettings.load(retention=text).retention == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["30", "6m", "6 months", "500ms", "0d", "-1d", "999999w"])
def test_an_unclear_retention_is_refused(text):
    with pytest.raises(ServiceError, match="the retention setting"):
        ServerSettings.load(retention=text)


def test_elsewhere_m_is_minutes():
    assert parse_duration("1h30m") == timedelta(minutes=90)
