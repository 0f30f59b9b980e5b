from pathlib import Path

from tests.calls import add, column
from tests.cli.tables import rows_of
from tests.hash_model import speck


def labels(http):
    return {r["id"]: r["label"] for r in http.get("/gallery?labelled=true").json()["items"]}


def test_pairs_are_listed_and_answered(passerby, http, network):
    *rows, _ = rows_of(passerby("labels", "pairs", "--limit", 2).out)
    asked = passerby("labels", "pairs", "--limit", 2, "--json").json["items"]
    ids = [pair[side]["id"] for pair in asked for side in ("first", "second")]
    assert (column(rows, "Id"), [row.get("Pair") for row in rows]) == (ids, ["1", None, "2", None])

    said = passerby("labels", "answer", *ids[:2], "same").out
    assert "not be asked again" in passerby("labels", "answer", *ids[2:], "different").out
    assert labels(http) == dict.fromkeys(ids[:2], said.strip().partition("labelled ")[2])
    after = passerby("labels", "pairs").out
    assert "labelled on two cameras: 1." in after


def test_a_csv_is_imported_whole_or_not_at_all(passerby, http):
    items = [{"id": n, "track_id": n // 2, "metadata": {"file": f"{n}.png"}} for n in range(4)]
    add(http, *map(speck, range(4)), items=items, camera_id="gate")
    Path("bad.csv").write_text("id,label\n0,Ann\n0,Bob\n")
    assert "line 3" in passerby("labels", "import", "bad.csv", status=1).err
    assert labels(http) == {}

    Path("labels.csv").write_text("File;Name\r\n0.png;Zoë\r\n", "utf-8-sig")
    assert passerby("labels", "import", "labels.csv").out == "Labelled 1 crop\n"
    passerby("labels", "import", "labels.csv", "--whole-tracks")
    assert labels(http) == {"0": "Zoë", "1": "Zoë"}


def test_a_file_is_found_however_its_path_was_typed(passerby, http):
    stored = ["caf\xe9.png", "Zoe\u0308.png", "door/a b.png", "yard\\1.png"]
    typed = ["cafe\u0301.png", "Zo\xeb.png", "door\\a\xa0b.png", "yard\\1.png"]
    items = [{"id": n, "metadata": {"file": file}} for n, file in enumerate(stored)]
    add(http, *map(speck, range(4)), items=items)
    rows = [f"{file},p{n}" for n, file in enumerate(typed)]
    Path("labels.csv").write_text("\n".join(["file,label", *rows]), "utf-8")
    passerby("labels", "import", "labels.csv")
    assert labels(http) == {str(n): f"p{n}" for n in range(4)}

    Path("empty.csv").touch()
    assert "no header row" in passerby("labels", "import", "empty.csv", status=1).err
