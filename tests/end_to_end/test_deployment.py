"""The files in deploy/, as far as they can be checked with no container engine."""

import json
import os
import re
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from benchmarks.engines import free_port
from service.settings import ClientSettings, ServerSettings
from tests.calls import add, find
from tests.pictures import crop
from tests.processes import server
from tests.services import eventually

ROOT = Path(__file__).parents[2]
GIVEN = ("FRIGATE_INGEST_KEY", "FRIGATE_URL", "MQTT_URL", "SITE_NAME", "POSTGRES_PASSWORD")
GIVEN += ("WATCH_INGEST_KEY",)


@pytest.mark.parametrize(
    ("overlays", "published"),
    [
        ("", {"passerby": "127.0.0.1:8000"}),
        ("cpu frigate", {"passerby": "127.0.0.1:8000"}),
        ("cpu watch", {"passerby": "127.0.0.1:8000"}),
        ("tls", {"proxy": ":443"}),
        ("cpu cluster", {"proxy": "127.0.0.1:8000"}),
        ("cpu cluster tls frigate", {"proxy": ":443"}),
    ],
)
def test_overlays_combine_and_open_only_tls_to_the_network(program, overlays, published):
    files = ["docker-compose.yml", *(f"deploy/compose/{name}.yml" for name in overlays.split())]
    command = [
        program("docker-compose"),
        *(f"--file={f}" for f in files),
        "config",
        "--format=json",
    ]
    merged = subprocess.check_output(command, cwd=ROOT, env=os.environ | dict.fromkeys(GIVEN, "x"))
    services = json.loads(merged)["services"]
    ports = [(name, port) for name, each in services.items() for port in each.get("ports", ())]
    assert [(n, f"{p.get('host_ip', '')}:{p['published']}") for n, p in ports] == [
        *published.items()
    ]
    assert ("nvidia" in json.dumps(services)) == ("cpu" not in overlays)
    for build in (each["build"] for each in services.values() if "build" in each):
        assert f" AS {build['target']}\n" in (ROOT / "Dockerfile").read_text()


def test_every_setting_in_them_exists():
    files = [ROOT / "Dockerfile", ROOT / "docker-compose.yml", *(ROOT / "deploy").glob("*/*.yml")]
    used = {name for file in files for name in re.findall(r"PASSERBY_\w+", file.read_text())}
    fields = {*ServerSettings.model_fields, *ClientSettings.model_fields}
    known = {f"PASSERBY_{name.upper()}" for name in fields}
    for command in (ROOT / "service/cli").glob("*.py"):
        known |= set(re.findall(r'envvar="(\w+)"', command.read_text()))
    assert "PASSERBY_DATABASE_URL" in used
    assert used <= known


def test_the_proxy_serves_the_api_over_tls(program, tmp_path):
    port, root = free_port(), tmp_path / "caddy/pki/authorities/local/root.crt"
    text = (ROOT / "deploy/Caddyfile").read_text()
    (tmp_path / "Caddyfile").write_text(
        text.replace("admin off", "admin off\ndefault_bind 127.0.0.1")
    )
    with server(tmp_path / "data") as running:
        settings = {"SITE": f"https://127.0.0.1:{port}", "SITE_NAME": "127.0.0.1"}
        settings |= {"UPSTREAM": "127.0.0.1", "UPSTREAM_PORT": running.url.rpartition(":")[2]}
        settings |= dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        proxy = subprocess.Popen([program("caddy"), "run"], cwd=tmp_path, env=settings)

        def client():
            trusted, headers = ssl.create_default_context(cafile=root), running.http.headers
            site = settings["SITE"]
            return httpx.Client(base_url=site, verify=trusted, headers=headers, trust_env=False)

        def answers():
            with suppress(OSError, httpx.TransportError), client() as http:
                return http.get("/readyz").is_success

        try:
            eventually(answers)
            with client() as http:
                add(http, crop(), id="x")
                assert find(http, crop())[0]["id"] == "x"
        finally:
            proxy.kill()
            proxy.wait()
