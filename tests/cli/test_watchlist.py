"""`watchlist`, `alerts` and `webhooks`."""

from datetime import UTC, datetime, timedelta

from standardwebhooks import Webhook

from tests.calls import add, column
from tests.cli.tables import rows_of
from tests.hash_model import speck
from tests.receivers import listening
from tests.services import eventually


def test_a_watched_person_raises_alerts_that_are_acknowledged(passerby, http, network, picture):
    watch = "watchlist", "add", picture, "--expires", "1h"
    said = passerby(*watch, "--name", "Red coat", "--verdict", "possible").out
    rates = http.get("/standing-queries").json()["false_alerts"]
    assert f"10,000 passers-by: about {rates['possible']:g} at `possible`" in said
    add(http, speck(10), speck(10), items=[{"id": name, "camera_id": name} for name in "ab"])
    eventually(lambda: http.get("/alerts").json()["waiting"] == 2)

    first, second = rows_of(passerby("alerts", "list").out)
    assert {(row["Watched"], row["Crop"]) for row in (first, second)} == {
        ("Red coat", c) for c in "ab"
    }
    assert "1 older alert too" in passerby("alerts", "list", "--limit", 1).err
    assert passerby("alerts", "acknowledge", first["Alert"]).out == "Acknowledged 1 alert\n"
    assert column(passerby("alerts", "list", "--json").json["items"], "id") == [second["Alert"]]
    everything = rows_of(passerby("alerts", "list", "--all").out)
    assert [row.get("Acknowledged by") for row in everything] == ["owner", None]

    passerby("watchlist", "remove", "red coat")
    assert "is empty" in passerby("watchlist", "list").out


def test_every_field_of_a_standing_query_has_its_option(passerby, http, picture):
    add(http, speck(0), speck(1), items=[{"id": name, "camera_id": name} for name in "ab"])
    with listening(lambda *_: (204, {}, b"")) as address:
        for name in ("desk", "phone"):
            passerby("webhooks", "set", name, address)
        options = "--gallery-id a --camera-id a --camera a --camera b --exclude-camera b "
        options += "--min-score 0.5 --cooldown 10m --old-footage --webhook phone --box 0,0,8,8"
        day = datetime.now(UTC).date() + timedelta(2)
        query = passerby(
            "watchlist", "add", picture, "--expires", day, *options.split(), "--json"
        ).json
    expected = {
        "gallery_id": ["a"],
        "camera_id": "a",
        "camera": ["a", "b"],
        "exclude_camera": ["b"],
    }
    expected |= {"min_score": 0.5, "cooldown_seconds": 600, "old_footage": True, "webhook": "phone"}
    expected |= {"expires": f"{day}T14:59:59.999999Z", "verdict": "sure", "false_alerts": None}
    assert {name: query[name] for name in expected} == expected

    plain = "watchlist", "add", picture, "--expires", "1h", "--min-score", 0.5, "--inbox-only"
    assert "box" in passerby(*plain, "--box", "20,20,30,30", status=1).err
    assert "Alerts go to the inbox.\nThe model gives no verdicts" in passerby(*plain).out
    _, row, _ = rows_of(passerby("watchlist", "list").out)
    assert (row["Expires"], row["Cameras"]) == (f"{day} 23:59:59+09:00", "a, b")
    assert (row["Cooldown"], row["Id"]) == ("0:10:00", query["id"])


def test_a_webhook_is_set_tested_and_removed_under_any_name(passerby, http, monkeypatch):
    calls, statuses, name = [], [204, 500], "desk?#%2F é"

    def answer(request, body):
        calls.append((body, dict(request.headers)))
        return statuses.pop(0), {}, b""

    with listening(answer) as address:
        monkeypatch.setenv("PASSERBY_WEBHOOK_ADDRESS", f"{address}/token")
        secret = passerby("webhooks", "set", name).out.split()[-1]
        assert "was delivered" in passerby("webhooks", "test", name).out
        assert "500" in passerby("webhooks", "test", name, "--json", status=1).json["error"]
    assert Webhook(secret).verify(*calls[0])["type"] == "webhook.test"
    for other in ("desk", "..", "../keys/x"):
        assert repr(other) in passerby("webhooks", "remove", other, status=1).err
    assert rows_of(passerby("webhooks", "list").out) == [{"Name": name, "Host": address}]
    passerby("webhooks", "remove", name)
    assert passerby("webhooks", "list", "--json").json == {"items": []}
