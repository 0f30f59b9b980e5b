from tests.calls import add, column, find, post
from tests.pictures import crop
from tests.processes import passerby, server


def state(http):
    paths = "/gallery", "/keys", "/webhooks", "/standing-queries", "/audit?action=delete"
    matches = find(http, crop("red", 9))
    pictures = [http.get(match["image_url"]).content for match in matches]
    return [http.get(path).json() for path in paths], matches, pictures


def test_a_gallery_moves_to_postgres_whole_and_a_backup_brings_it_back(postgres, tmp_path):
    data, shared = tmp_path / "data", {"PASSERBY_DATABASE_URL": postgres.new_database()}
    with server(data, "--model", "fast") as running:
        http = running.http
        items = [{"id": name, "metadata": {"note": "ü\0"}} for name in ("green", "red", "blue")]
        add(http, crop("green"), crop("red"), crop("blue"), items=items, camera_id="door")
        http.delete("/gallery/green")
        key = post(http, "/keys", name="guard", role="search").json()["key"]
        post(http, "/webhooks", name="desk", url=f"{running.url}/healthz")
        post(http, "/standing-queries", crop("black"), expires="1d")
        before = state(http)
        refused = passerby("move-to-postgres", "--data-dir", data, status=1, **shared)
        assert "Stop it first" in refused.stderr

    assert "crops 2, keys 1" in passerby("move-to-postgres", "--data-dir", data, **shared).stdout
    assert "in use" in passerby("move-to-postgres", "--data-dir", data, status=1, **shared).stderr
    (data / "gallery.sqlite").unlink()
    with server(data, **shared) as running:
        http = running.http
        assert state(http) == before
        assert "unchecked" not in running.log  # the password
        info = http.get("/info", headers={"Authorization": f"Bearer {key}"}).json()
        assert info["store"] == "postgresql"
        resent = add(http, crop("white"), crop("red"), camera_id="door")
        assert column(resent, "status") == ["created", "duplicate"]
        before = state(http)
        passerby("backup", tmp_path / "copy")
    with server(tmp_path / "copy") as running:
        assert state(running.http) == before
