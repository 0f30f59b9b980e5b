import io
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from service.domain.errors import ServiceError
from service.sources.frigate import broker, follower
from tests.calls import column
from tests.hash_model import speck
from tests.receivers import listening


@pytest.fixture
def crops(tmp_path):
    (folder := tmp_path / "crops").mkdir()
    for number in range(2):
        (folder / f"{number}.png").write_bytes(speck(number))
        os.utime(folder / f"{number}.png", (1_700_000_000, 1_700_000_000))
    return folder


def records(http):
    return http.get("/gallery").json()["items"]


def test_duplicates_that_differ_are_reported_and_update_applies_them(passerby, http, crops):
    passerby("ingest", crops, "--label", "Ann")
    resend = "ingest", crops, "--label", "Bob", "--track", 7
    done = passerby(*resend)
    assert done.out == "0 created, 2 duplicate, 0 rejected, 0 skipped\n"
    assert "2 in label, 2 in track_id. `ingest --update` applies that" in done.err
    assert (
        column(passerby(*resend, "--json").json["items"], "differs") == [["label", "track_id"]] * 2
    )
    assert column(records(http), "label") == ["Ann"] * 2

    done = passerby(*resend, "--update")
    assert (done.out, done.err) == (
        "0 created, 0 duplicate, 0 rejected, 0 skipped, 2 updated\n",
        "",
    )
    assert [(r["label"], r["track_id"]) for r in records(http)] == [("Bob", "7")] * 2
    assert passerby(*resend).err == ""
    assert "without it" in passerby(*resend, "--update", "--watch", status=1).err


def test_a_copy_with_new_modification_times_adds_nothing_twice(passerby, http, crops):
    passerby("ingest", crops, "--camera", "gate")
    before = records(http)
    copy = shutil.copytree(crops, Path("copy"), copy_function=shutil.copyfile)
    (copy / "list.csv").write_text("file\n0.png\n1.png\n")
    for source in (copy, copy / "list.csv"):
        done = passerby("ingest", source, "--camera", "gate")
        assert (done.out[:22], done.err) == ("0 created, 2 duplicate", "")
    assert records(http) == before


def test_frigate_is_followed_from_the_start_of_a_local_day(passerby, http, monkeypatch):
    def stop(api, ledger, since, *_):
        raise ServiceError(datetime.fromtimestamp(since, UTC))

    monkeypatch.setattr(follower, "Follower", stop)
    monkeypatch.setattr(broker, "Broker", lambda *_: io.StringIO())
    with listening(lambda *_: (404, {}, b"")) as frigate:
        follow = "ingest-frigate", "--frigate", frigate, "--mqtt", "unused", "--since", "2026-03-14"
        assert "2026-03-13 15:00:00" in passerby(*follow, status=1).err
        assert "2026-03-14 00:00:00" in passerby(*follow, "--timezone", "UTC", status=1).err
