import hashlib
import os
import stat
from datetime import datetime, timedelta
from pathlib import Path

from tests.calls import add, column
from tests.cli.tables import rows_of
from tests.hash_model import speck


def test_a_case_gathers_marks_that_later_searches_use(passerby, http, network, picture):
    seen = "--camera-id", "gate", "--timestamp", "2026-03-14 10:00", "--box", "0,0,8,8"
    case = passerby("case", "open", "Theft 7", picture, *seen, "--gallery-id", 10, "--json").json
    (opened,) = column(http.get("/audit?action=open_case").json()["items"], "details")
    assert (opened["timestamp"], opened["box"]) == ("2026-03-14T01:00:00Z", [0, 0, 8, 8])
    assert len(opened["image_sha256"]) == 1

    passerby("case", "mark", "theft 7", "right", 50, 60, 70)
    passerby("case", "mark", case["id"], "none", 60)
    assert "3 right, 1 wrong" in passerby("case", "mark", "Theft 7", "Wrong", 11).out
    for command in ("query", "route"):
        rows = rows_of(passerby(command, "--case", "Theft 7").out)
        assert {row["Id"] for row in rows if "Confirmed" in row} == {"10", "50", "70"}
        assert "11" not in column(rows, "Id")

    http.delete("/gallery/70")
    head, body = passerby("case", "show", "Theft 7").out.split("\n\n")
    table, _, deletion = body.rstrip().rpartition("\n")
    assert "1 confirmed and since deleted" in head
    marks = {row["Id"]: row["Mark"] for row in rows_of(table)}
    assert marks == {"10": "right", "11": "wrong", "50": "right"}
    assert "marked as right was deleted by owner" in deletion
    assert (
        passerby("case", "show", "Theft 7", "--json").json
        == http.get(f"/cases/{case['id']}").json()
    )


def test_a_case_is_changed_closed_reopened_and_deleted(passerby, http):
    def state():
        (case,) = passerby("case", "list", "--json").json["items"]
        hold = datetime.fromisoformat(case["holds_until"]) - datetime.fromisoformat(case["created"])
        return case["name"], case["notes"], hold, bool(case["closed"])

    passerby("case", "open", "../a?b", "--notes", "one\n\x1b[2Jtwo", "--hold", "2d")
    assert state() == ("../a?b", "one\n\x1b[2Jtwo", timedelta(2), False)
    assert passerby("case", "show", "../a?b").out.endswith("  one\n  \\x1b[2Jtwo\n")
    assert "give --name" in passerby("case", "change", "../a?b", status=2).err
    passerby("case", "change", "../a?b", "--name", "Lost", "--notes", "", "--hold", "3d")
    assert "was closed at" in passerby("case", "close", "Lost").out
    assert state() == ("Lost", "", timedelta(3), True)
    assert "is open" in passerby("case", "reopen", "Lost").out

    assert "not UTF-8" in passerby("case", "open", os.fsdecode(b"caf\xe9"), status=1).err
    passerby("case", "open", "LOST")
    new, old = column(rows_of(passerby("case", "list").out), "Id")
    assert f"give its id: {new}, {old}" in passerby("case", "delete", "Lost", status=1).err
    assert "no case has" in passerby("route", "--case", "", "--upper", "red", status=1).err
    passerby("case", "delete", new)
    assert state() == ("Lost", "", timedelta(3), False)


def test_a_report_is_private_and_overwrites_nothing(passerby, http):
    add(http, speck(0), id="a", camera_id="gate", timestamp="2026-03-14T09:30:00Z")
    case = passerby("case", "open", "../Theft", "--gallery-id", "a", "--json").json["id"]
    assert "timezone: " in passerby("case", "report", case, "--timezone", "Mars", status=1).err
    assert "No such file" in passerby("case", "report", case, "--out", "no/r.html", status=1).err
    assert not list(Path().iterdir())

    said = passerby("case", "report", "../Theft", "--timezone", "America/Lima").out
    (file,) = Path().iterdir()
    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == (f"case-{case[:8]}.html", 0o600)
    assert "2026-03-14 04:30:00" in file.read_text()
    assert "overwrites nothing" in passerby("case", "report", case, status=1).err
    (entry,) = http.get("/audit?action=report").json()["items"]
    assert entry["details"]["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert said == f"Wrote {file}, SHA-256 {entry['details']['sha256']}\n"

    again = passerby("case", "report", case, "--out", "r.html", "--json").json
    digest = hashlib.sha256(Path("r.html").read_bytes()).hexdigest()
    assert again == {"file": "r.html", "sha256": digest}
