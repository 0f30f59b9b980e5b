"""What a data folder remembers from one real server to the next."""

import re

from tests.calls import add, column, post
from tests.foreign_models import PLAIN, save_model
from tests.hash_model import speck
from tests.processes import passerby, server
from tests.services import eventually, run_sql

CROPS = 4
# However fast the machine is, the last step of a change of model fails while this is there.
HOLD_THE_CHANGE = """
    CREATE TRIGGER hold BEFORE UPDATE ON gallery WHEN NEW.model != OLD.model
    BEGIN SELECT RAISE(ABORT, 'held by the test'); END
"""


def state(running):
    info = running.http.get("/info").json()
    return info["model"], info["next_model"], info["retention_seconds"]


def answering_model(running):
    """Returns the model that answers a query, which must find the whole gallery."""
    reply = post(running.http, "/query", speck(3))
    assert reply.status_code == 200, reply.text
    ids = column(reply.json()["matches"], "id")
    assert (ids[0], len(ids)) == ("3", CROPS)
    return reply.json()["model"]


def test_a_folder_and_its_backup_keep_their_model_and_retention_until_told_otherwise(
    tmp_path, bundled
):
    model, data, copy = tmp_path / "small.onnx", tmp_path / "data", tmp_path / "copy"
    source = save_model(tmp_path, f"(float[4,3,16,8] x) => (float[] y) {PLAIN}")
    said = passerby("import-model", source, "--out", model, "--preset", "intel").stdout
    small, new = re.search(r"small@\w+", said)[0], bundled.manifest.title
    with server(data, "--model", model, "--retention", "30d") as running:
        add(running.http, *map(speck, range(CROPS)), items=[{"id": n} for n in range(CROPS)])
    model.unlink()

    with server(data) as running:
        assert state(running) == (small, None, 30 * 86400)
        passerby("backup", copy)
        (entry,) = running.http.get("/audit?action=backup").json()["items"]
        assert (entry["who"], entry["details"]) == ("local", {"target": str(copy.resolve())})

    run_sql(copy / "gallery.sqlite", HOLD_THE_CHANGE)
    with server(copy, "--model", "bundled", "--retention", "off") as running:
        assert running.http.get("/audit?action=backup").json()["items"] == [entry]
        assert state(running) == (small, new, None)
        assert answering_model(running) == small
        run_sql(copy / "gallery.sqlite", "DROP TRIGGER hold")
        eventually(lambda: answering_model(running) == new, 120)

    with server(copy) as running:
        assert state(running) == (new, None, None)
