"""Real processes, on loopback."""

import itertools
import json
import os
import re
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import faiss
import httpx
import pytest

from service.client.http import Client
from service.domain.errors import ServiceError
from service.settings import ClientSettings
from tests.calls import add, column, find
from tests.pictures import crop
from tests.processes import passerby, server

ROOT = Path(__file__).parents[2]


def test_the_readmes_curl_lines_work_as_pasted():
    commands = re.findall(r"^curl (?:.*\\\n)*.*", (ROOT / "README.md").read_text(), re.MULTILINE)
    with server(Path.home() / ".passerby") as running:
        added, found = (
            json.loads(
                subprocess.check_output(
                    line.replace("http://127.0.0.1:8000", running.url), shell=True, cwd=ROOT
                )
            )
            for line in commands
        )
        walkers = [sys.executable, "-m", "examples.walkers", "--return"]
        assert "other crops" in subprocess.run(walkers, capture_output=True, text=True).stderr
        assert running.http.delete("/gallery?camera=door").json()["deleted"] == 3
        for _ in range(2):  # its own crops don't stop it
            subprocess.run(walkers, check=True)
    assert set(column(added["items"], "status")) == {"created"}
    assert found["matches"][0]["label"] == "red"


def test_one_server_owns_a_private_folder_and_stops_cleanly(tmp_path):
    folder = tmp_path / "data"
    with server(folder, "--model", "bundled") as running:
        add(running.http, crop())
        second = passerby("serve", "--port", 0, "--data-dir", folder, status=1)
        assert "another server is already using" in second.stderr
        for path in (folder, folder / "api-key", *folder.glob("gallery.sqlite*")):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        info = running.http.get("/info").json()
        assert info["device_reason"].startswith("auto: ")
        assert (info["device"], info["precision"], info["engine"]) in [
            ("cpu", "int8", "faiss-cpu"),
            ("cuda", "fp16", "faiss-gpu"),
        ]
        running.process.terminate()
        assert running.process.wait(60) == 0
        assert running.key not in running.log + running.process.stderr.read()


def test_every_acknowledged_change_survives_kill_9(tmp_path):
    kept, deleted, seeds = {}, set(), itertools.count()

    def work(http, enough, target):
        with suppress(httpx.TransportError):
            while True:
                keep, drop = next(seeds), next(seeds)
                first, second = add(http, crop(seed=keep), crop(seed=drop))
                kept[first["id"]] = keep
                if http.delete(f"/gallery/{second['id']}").status_code == 204:
                    deleted.add(second["id"])
                if len(kept) >= target:
                    enough.set()

    for target in (4, 13, 25):
        with server(tmp_path, "--model", "fast") as running, ThreadPoolExecutor(3) as pool:
            enough = threading.Event()
            workers = [pool.submit(work, running.http, enough, target) for _ in range(3)]
            enough.wait(60)
            running.process.kill()
            for worker in workers:
                worker.result()

    with server(tmp_path) as running:
        assert len(kept) >= 25
        for crop_id, seed in kept.items():
            assert find(running.http, crop(seed=seed), top_k=1)[0]["id"] == crop_id
        assert deleted.isdisjoint(column(find(running.http, crop(), top_k=1000), "id"))


def test_ingest_and_query_need_no_settings_on_the_servers_machine(tmp_path):
    crops = tmp_path / "crops"
    for camera, name in (("door", "[red]"), ("yard", os.fsdecode(b"caf\xe9.png"))):
        (crops / camera).mkdir(parents=True)
        (crops / camera / name).write_bytes(crop("red" if camera == "door" else "blue"))
    (crops / "0007_c3s1_000001_00.jpg").write_bytes(crop("green"))
    (crops / "Thumbs.db").write_bytes(b"not a picture")
    (crops / "cut.jpg").write_bytes(b"")

    with server(tmp_path / "data", PASSERBY_API_KEY="chosen") as running:
        first = passerby("ingest", crops, "--subfolders", "camera", status=1)
        assert first.stdout.startswith("3 created, 0 duplicate, 1 rejected, 1 skipped")
        assert "cut.jpg: the file is empty" in first.stderr
        (crops / "cut.jpg").unlink()
        second = json.loads(passerby("ingest", crops, "--subfolders", "camera", "--json").stdout)
        assert (second["created"], second["duplicate"]) == (0, 3)

        table = passerby("query", crops / "door" / "[red]", "--top-k", 1).stdout
        assert re.search(r"1 +1.000 +sure +door .* door/\[red\]", table)
        asked = ("query", crops / "door" / "[red]", "--camera", "c3", "--json")
        assert column(json.loads(passerby(*asked).stdout)["matches"], "label") == ["0007"]
        by_id = passerby("query", "--gallery-id", second["items"][1]["id"], "--top-k", 1).stdout
        assert by_id == table
        assert "401" in passerby(*asked, status=1, PASSERBY_API_KEY="wrong").stderr

        with pytest.raises(ServiceError, match="set PASSERBY_API_KEY"):  # the local key stays here
            Client.from_settings(ClientSettings.load(url=f"{running.url}/elsewhere"))
    assert "no server of yours is running" in passerby(*asked, status=1).stderr


@pytest.mark.gpu
@pytest.mark.skipif(faiss.get_num_gpus() < 1, reason="needs CUDA")
def test_a_gallery_made_on_the_cpu_is_served_on_cuda(tmp_path):
    with server(tmp_path, "--device", "cpu") as running:
        (red,) = add(running.http, crop("red"), camera_id="door")
    with server(tmp_path, "--device", "cuda") as running:
        info = running.http.get("/info").json()
        assert (info["device"], info["precision"], info["engine"]) == ("cuda", "fp16", "faiss-gpu")
        (blue,) = add(running.http, crop("blue"), camera_id="yard")
        assert column(find(running.http, crop("red", 1)), "id") == [red["id"], blue["id"]]
        assert column(find(running.http, crop("red", 1), camera="yard"), "id") == [blue["id"]]
        running.http.delete(f"/gallery/{red['id']}")
        assert column(find(running.http, crop("red", 1)), "id") == [blue["id"]]


@pytest.mark.skipif(faiss.get_num_gpus() > 0, reason="this machine has a GPU")
def test_cuda_without_a_gpu_fails_at_start_with_the_reason(tmp_path):
    done = passerby("serve", "--port", 0, "--data-dir", tmp_path, "--device", "cuda", status=1)
    assert "can't use --device cuda: " in done.stderr
    assert "FAISS" in done.stderr


def test_without_an_extra_the_command_says_which_to_install():
    code = "import sys; sys.modules['faiss'] = None; from service.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "make serving" in done.stderr
    assert "the extra cpu or gpu" in done.stderr
