import json
import signal

from tests.calls import column, post
from tests.hash_model import speck
from tests.pictures import drawn
from tests.processes import follower, passerby, server
from tests.services import eventually


def test_each_source_works_with_an_ingest_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("frames", "ftp/gate"):
        (tmp_path / folder).mkdir(parents=True)
    drawn().save("frames/1.png")
    (tmp_path / "tracks.txt").write_text("1,7,-5,1,60,120")
    (tmp_path / "list.csv").write_text("file;camera\nframes/1.png;door\nmissing.png;door")
    with server(tmp_path / "data", "--model", "fast") as running:

        def cameras():
            return column(running.http.get("/gallery").json()["items"], "camera_id")

        key = post(running.http, "/keys", name="loader", role="ingest").json()["key"]
        monkeypatch.setenv("PASSERBY_URL", running.url)
        monkeypatch.setenv("PASSERBY_API_KEY", key)

        listed = passerby("ingest", "list.csv", status=1)
        assert listed.stdout == "1 created, 0 duplicate, 1 rejected, 0 skipped\n"
        assert "line 3: there is no file" in listed.stderr
        options = "--camera", "yard", "--start", "2026-03-14T09:30Z", "--fps", 25, "--json"
        cut = json.loads(passerby("ingest-video", "frames", "tracks.txt", *options).stdout)
        assert cut["created"] == 1
        with follower("ingest", "ftp", "--watch", until="Watching") as source:
            (tmp_path / "ftp/gate/1.png").write_bytes(speck(0))
            eventually(lambda: cameras() == ["door", "yard", "gate"])
            assert source.stop(signal.SIGINT).startswith("1 created")
