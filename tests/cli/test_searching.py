"""`query`, `route`, `cameras` and `shift-times`."""

from tests.calls import add, column, find
from tests.cli.tables import rows_of
from tests.hash_model import speck
from tests.network_of_cameras import WALK, moment
from tests.receivers import listening


def test_a_route_is_in_local_time_and_links_to_the_footage(passerby, http, picture):
    seen = [("hall", "09:31:00"), ("gate", "09:30:00"), ("gate", "09:30:04")]
    items = [
        {"id": n, "camera_id": camera, "timestamp": f"2026-03-14T{at}Z", "track_id": 7}
        for n, (camera, at) in enumerate(seen)
    ]
    add(http, *[speck(10)] * 3, items=items, label="[red]\u202e", metadata='{"file": "\\u001b[2J"}')
    passerby("cameras", "playback", "hall", "https://nvr/{camera}?at={time}")
    gate, hall = rows_of(passerby("route", picture).out)
    assert (gate["Time"], gate["Until"]) == (
        "2026-03-14 18:30:00+09:00",
        "2026-03-14 18:30:04+09:00",
    )
    assert (gate["Label"], gate["File"]) == (r"[red]\u202e", r"\x1b[2J")
    assert (gate.get("Playback"), hall["Playback"]) == (
        None,
        "https://nvr/hall?at=2026-03-14T09:31:00Z",
    )
    assert "Raise --top-k" in passerby("route", picture, "--top-k", 1).err

    (late,) = rows_of(passerby("query", picture, "--since", "2026-03-14 18:30:30").out)
    assert (late["Id"], late["Playback"]) == ("0", hall["Playback"])
    assert len(passerby("query", picture, "--until", "2026-03-14", "--json").json["matches"]) == 3
    assert "No sightings" in passerby("route", picture, "--until", "2026-03-13").out
    assert "No sightings" in passerby("route", picture, "--since", "8h").out

    listed = rows_of(passerby("cameras", "list").out)
    assert listed[1] == {
        "Camera": "hall",
        "Crops": "1",
        "Playback": "https://nvr/{camera}?at={time}",
    }
    assert "either" in passerby("cameras", "playback", "hall", status=2).err
    passerby("cameras", "playback", "hall", "--clear")
    assert "Playback" not in passerby("route", picture).out


def test_both_searches_pass_their_options_on(passerby, http, network, picture):
    fields = {
        "gallery_id": ["12"],
        "upper": "red",
        "box": [0, 0, 8, 8],
        "camera_id": "gate",
        "camera": ["gate", "hall"],
        "exclude_camera": ["gate"],
        "verdict": "unlikely",
        "min_score": -0.5,
        "top_k": 3,
        "rerank": True,
    }
    options = "--gallery-id 12 --upper red --box 0,0,8,8 --camera-id gate --camera gate "
    options += "--camera hall --exclude-camera gate --verdict Unlikely --min-score -0.5 --top-k 3 "
    options += "--rerank --timestamp 2026-03-14T10:00 --since 2026-03-14 --until 2026-03-14"
    fields |= {"timestamp": "2026-03-14T01:00:00Z", "since": "2026-03-13T15:00:00Z"}
    fields |= {"until": "2026-03-14T14:59:59.999999Z"}
    for command, action, found in (("query", "search", "matches"), ("route", "route", "sightings")):
        reply = passerby(command, picture, *options.split(), "--json").json
        (entry,) = http.get(f"/audit?action={action}").json()["items"]
        assert {name: entry["details"][name] for name in fields} == fields
        assert column(reply[found], "id") == entry["details"]["ids"] != []
        assert "lower: " in passerby(command, "--lower", "black", status=1).err

    by_colour = rows_of(passerby("query", "--upper", "red", "--group-by", "camera").out)
    assert column(by_colour, "Id") == column(find(http, upper="red", group_by="camera"), "id")
    (link,) = rows_of(passerby("cameras", "links").out)
    assert (link["From"], link["To"]) == ("gate", "hall")
    assert WALK <= int(link["Usually"].removesuffix(" s")) <= WALK + 6


def test_an_unknown_camera_brings_the_list_of_cameras(passerby, http, picture):
    add(http, speck(0), speck(1), items=[{"camera_id": "gate"}, {"camera_id": "hall"}])
    for command in (
        ["query", picture],
        ["route", picture, "--json"],
        ["shift-times", "--by", "1h"],
    ):
        failed = passerby(*command, "--camera", "gate", "--camera", "gaet", status=1)
        assert failed.err.endswith("no camera called 'gaet'. The cameras are: gate, hall\n")
        assert not failed.out
    for command in (
        ["route", picture, "--camera-id", "new"],
        ["query", picture, "--exclude-camera", "new"],
        ["case", "open", "Theft", picture, "--camera-id", "new"],
        ["watchlist", "add", picture, "--expires", "1h", "--min-score", 0.9, "--camera", "new"],
        ["cameras", "playback", "new", "https://nvr/{unix}"],
    ):
        assert passerby(*command).err.endswith("'new' yet. The cameras are: gate, hall\n")


def test_a_programs_query_takes_a_camera_with_no_crops_and_blank_options(passerby, http, picture):
    add(http, speck(0), camera_id="gate")
    done = passerby("query", picture, "--camera", "yard", "--json")
    assert (done.json["matches"], list(done.json)) == ([], ["matches", "model", "timings_ms"])
    assert "The cameras are: gate" in done.err
    done = passerby("query", picture, "--camera", "", "--since", "", "--json")
    assert (len(done.json["matches"]), done.err) == (1, "")
    passerby("query", picture, "--camera", "Gate", "--json", status=1)
    passerby("query", picture, "--since", "soon", "--json", status=1)


def test_times_are_shifted_back_over_a_range(passerby, http):
    def hours():
        return [record["timestamp"][11:13] for record in http.get("/gallery").json()["items"]]

    seen = [("gate", 1), ("gate", 5), ("hall", 5)]
    items = [{"camera_id": camera, "timestamp": moment(3600 * hour)} for camera, hour in seen]
    add(http, *map(speck, range(3)), items=items)
    shift = "shift-times", "--camera", "gate", "--by", "-1h", "--since"
    assert (
        passerby(*shift, "2026-03-14 12:00", "--dry-run").out == "This would shift 1 crop by -1h\n"
    )
    assert "since: " in passerby(*shift, "", status=1).err  # as from a script's unset variable
    assert hours() == ["01", "05", "05"]
    assert passerby(*shift, "2026-03-14 12:00", "--json").json == {"shifted": 1, "matched": 1}
    assert hours() == ["01", "04", "05"]


def test_a_shift_whose_answer_is_lost_is_not_called_safe_to_repeat(passerby, monkeypatch):
    def proxy(request, _):
        cameras = b'{"items": [{"name": "gate", "crops": 1}]}'
        return (200, {}, cameras) if request.command == "GET" else (504, {}, b"")

    monkeypatch.setenv("PASSERBY_API_KEY", "key")
    with listening(proxy) as url:
        shift = "shift-times", "--camera", "gate", "--by", "1h", "--url", url
        assert "may have been made" in passerby(*shift, status=1).err
        assert "safe to run" in passerby(*shift, "--dry-run", status=1).err
