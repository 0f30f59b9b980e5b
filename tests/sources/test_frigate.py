"""A real Mosquitto, and a stand-in for Frigate's HTTP side."""

import io
import json
import signal
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from paho.mqtt.publish import single
from PIL import Image

from service.domain.crops import Outcome
from service.domain.errors import ServiceError
from service.sources.frigate import api
from service.sources.frigate.events import Event
from service.sources.frigate.follower import Follower
from service.sources.ledger import Ledger
from tests.pictures import drawn, encoded
from tests.processes import follower, passerby, server
from tests.receivers import listening
from tests.services import eventually

SIZE, BOX = (641, 359), (415, 101, 479, 229)


class Frigate:
    def __init__(self):
        self.events, self.snapshots, self.down = {}, {}, False
        self.version, self.suffix = "0.18.0-e3fa701", "webp"

    def happen(self, start, label="person", ended=True, stored=True):
        """Gives its MQTT message."""
        number = len(self.snapshots)
        common = {"id": f"{start}-{number:06}", "camera": "door", "label": label}
        common |= {"start_time": start, "end_time": start + 5 if ended else None}
        common |= {"has_snapshot": True, "false_positive": False}
        frame = Image.new("RGB", SIZE, "white")
        frame.paste(drawn("red", number), BOX[:2])
        self.snapshots[common["id"]] = encoded(frame, self.suffix, lossless=True, method=0)
        box = [BOX[0] / SIZE[0], BOX[1] / SIZE[1], 64 / SIZE[0], 128 / SIZE[1]]
        listed = common | {"box": None, "data": {"box": box, "snapshot_frame_time": start + 2}}
        self.store = lambda: self.events.update({common["id"]: listed})
        if stored:
            self.store()
        after = common | {"box": [0, 0, 50, 50], "snapshot": {"box": BOX, "frame_time": start + 2}}
        return {"type": "end" if ended else "update", "before": after, "after": after}

    def answer(self, request, body):
        url = urlsplit(request.path)
        if self.down:
            return 502, {}, b""
        if url.path == "/api/login" and json.loads(body) == {"user": "me", "password": "p@ss"}:
            return 200, {"set-cookie": "frigate_token=t; HttpOnly; Path=/"}, b""
        if request.headers["cookie"] != "frigate_token=t":
            return 401, {}, b""
        if url.path == "/api/version":
            return 200, {}, self.version.encode()
        if url.path == "/api/events":
            asked = dict(parse_qsl(url.query))
            found = [e for e in self.events.values() if e["start_time"] > float(asked["after"])]
            found = [event for event in found if event["label"] == asked["labels"]]
            found.sort(key=lambda event: event["start_time"], reverse=asked["sort"] != "date_asc")
            return 200, {}, json.dumps(found[: int(asked["limit"])]).encode()
        event_id = url.path.removeprefix("/api/events/")
        event_id = event_id.removesuffix(f"/snapshot-clean.{self.suffix}")
        return (200, {}, self.snapshots[event_id]) if event_id in self.events else (404, {}, b"")


@pytest.fixture
def frigate():
    frigate = Frigate()
    with listening(frigate.answer) as frigate.url:
        frigate.login = frigate.url.replace("//", "//me:p%40ss@")
        yield frigate


def test_events_arrive_once_through_every_outage(frigate, mosquitto, tmp_path, monkeypatch):
    def publish(message):
        single("nvr/events", json.dumps(message), qos=1, hostname="127.0.0.1", port=mosquitto.port)
        return message

    def records():
        return running.http.get("/gallery").json()["items"]

    monkeypatch.setenv("PASSERBY_FRIGATE_TOPIC_PREFIX", "nvr")
    monkeypatch.setenv("PASSERBY_FRIGATE_CA_FILE", "")  # as the Compose overlay leaves it
    command = "ingest-frigate", "--mqtt", f"127.0.0.1:{mosquitto.port}", "--frigate", frigate.login
    frigate.happen(time.time() - 60)  # from before the first start
    with server(tmp_path / "data") as running, follower(*command, until="Following nvr/") as source:
        now = int(time.time()) + 1
        publish(frigate.happen(now, label="car"))
        publish(frigate.happen(now, ended=False))
        publish(["not Frigate's"])
        first = publish(publish(frigate.happen(now, stored=False)))["after"]["id"]
        time.sleep(0.3)
        frigate.store()
        eventually(records)
        (record,) = records()
        assert (record["camera_id"], record["track_id"]) == ("door", first)
        assert record["timestamp"] == time.strftime("%FT%TZ", time.gmtime(now + 2))
        assert record["metadata"] == {"url": f"{frigate.url}/explore?event_id={first}"}
        picture = Image.open(io.BytesIO(running.http.get(record["image_url"]).content))
        assert picture.tobytes() == drawn("red", 3).tobytes()

        mosquitto.kill()
        frigate.down = True
        frigate.happen(now + 1)
        mosquitto.start()
        source.wait_for("Waiting for Frigate")
        frigate.down = False
        eventually(lambda: len(records()) == 2)
        running.http.delete(f"/gallery/{record['id']}")

        running.process.kill()
        running.process.wait()
        publish(frigate.happen(now + 2))
        source.wait_for("no answer")
        with server(tmp_path / "data") as running:
            eventually(lambda: len(records()) == 2)
            assert source.stop(signal.SIGTERM) == "3 created, 0 duplicate, 0 rejected, 0 skipped\n"
            frigate.happen(now + 3)
            with follower(*command, until="Following") as source:
                eventually(lambda: len(records()) == 3)
                assert source.stop(signal.SIGINT).startswith("1 created, 0 duplicate")


@pytest.fixture
def start(frigate, tmp_path):
    """Starts a follower, and gives a function that makes it list the events once."""

    def add(pictures, items, update):
        frigate.sent = pictures, items
        return [Outcome(status="created", id=item["id"]) for item in items]

    def start():
        site, ledger = api.FrigateApi(frigate.login), Ledger(tmp_path, "a test")
        source = Follower(site, ledger, 1, "http://nvr", print)
        return lambda: [result.status for result in source._catch_up(SimpleNamespace(add=add))]

    return start


@pytest.mark.parametrize(
    ("version", "suffix", "page"),
    [
        ("0.14.1-f4f3cfa", "png", "/api/events/{}/snapshot.jpg"),
        ("0.16.4-4131252", "png", "/explore?event_id={}"),
        ("0.17.0-f0d69f7", "webp", "/explore?event_id={}"),
        ("<html>a proxy's page</html>", "webp", "/explore?event_id={}"),
    ],
)
def test_each_version_gives_its_crop_and_box(frigate, start, version, suffix, page):
    frigate.version, frigate.suffix = version, suffix
    event_id = frigate.happen(1000)["after"]["id"]
    assert start()() == ["created"]
    (picture,), (item,) = frigate.sent
    assert Image.open(io.BytesIO(picture)).tobytes() == drawn("red", 0).tobytes()
    assert item["frame_box"] == list(BOX)
    assert item["metadata"] == {"url": "http://nvr" + page.format(event_id)}


def test_an_upgrade_is_noticed_and_too_old_a_version_is_refused(frigate, start):
    catch_up = start()
    frigate.version = "0.13.2-6476f8a"
    with pytest.raises(ServiceError, match=r"is Frigate 0\.13.*upgrade it to 0\.14"):
        catch_up()
    for frigate.version, frigate.suffix in (("0.16.4-0", "png"), ("0.17.0-0", "webp")):
        frigate.happen(1000)
        assert catch_up() == ["created"]


def test_an_event_whose_snapshot_was_missing_is_tried_again_by_the_next_run(
    frigate, start, monkeypatch
):
    monkeypatch.setattr("service.sources.frigate.follower.SNAPSHOT_WAIT", -1)
    frigate.happen(1000)
    frigate.suffix, catch_up = "jpg", start()
    assert (catch_up(), catch_up()) == (["rejected"], [])
    frigate.suffix = "webp"
    assert (start()(), start()()) == (["created"], [])


def test_the_certificates_variable_is_read(frigate, tmp_path):
    (file := tmp_path / "frigate.pem").write_text("not a certificate")
    command = (
        "ingest-frigate",
        "--frigate",
        frigate.url,
        "--mqtt",
        frigate.url.removeprefix("http://"),
    )
    refusal = passerby(*command, status=1, PASSERBY_FRIGATE_CA_FILE=str(file)).stderr
    assert f"{file} holds no certificate" in refusal


def test_a_message_and_a_listing_give_the_same_crop(frigate):
    after = frigate.happen(1000.5)["after"]
    shapes = Event.of_message(after), Event.of_listing(frigate.events[after["id"]])
    one, other = (event.crop(frigate.snapshots[event.id], "") for event in shapes)
    assert one == other


def test_paging_misses_no_one_who_shares_a_moment(frigate, monkeypatch):
    monkeypatch.setattr(api, "PAGE", 2)
    for start in (1, 2, 2, 2, 2, 2, 3, 4, 4):
        frigate.happen(start)
    assert {event.id for event in api.FrigateApi(frigate.login).events(0.5)} == set(frigate.events)


def test_a_wrong_login_is_named_and_not_shown(frigate):
    with pytest.raises(ServiceError, match="needs a login") as refusal:
        next(api.FrigateApi(frigate.login.replace("p%40ss", "wrong-one")).events(1))
    assert "wrong-one" not in str(refusal.value)
