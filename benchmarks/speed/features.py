"""Every other feature once, as users call it, on the usual gallery and on ten times that."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.servers import Server, passerby
from benchmarks.speed.bench import Bench, Table, ingest, seconds
from benchmarks.speed.scale import wait_until_quiet
from service.domain import limits

SIZES = (16_000, 160_000)
FOLDER_CROPS = 1024
PEOPLE = 300  # who are labelled, for adapting


def measure(bench: Bench) -> Iterator[Table]:
    columns = {}
    for size in SIZES:
        with bench.serve(size) as server:
            wait_until_quiet(server)
        with tempfile.TemporaryDirectory() as work:
            folder = Path(shutil.copytree(bench.folder(size), Path(work, "data")))
            with passerby(folder, "--device", bench.device) as server:
                wait_until_quiet(server)
                columns[f"ms, {size:,} crops"] = dict(_timed(bench, server, Path(work)))
    names = next(iter(columns.values()))
    rows = [{"What": name} | {h: 1000 * c[name] for h, c in columns.items()} for name in names]
    yield "Features", rows


def _timed(bench: Bench, server: Server, work: Path) -> Iterator[tuple[str, float]]:
    client, files = server.client, cycle(bench.queries)

    def usually(action: Callable[[], object]) -> float:
        return float(np.median([seconds(action) for _ in range(9)]))

    def command(*arguments: Any) -> float:
        place = ["--data-dir", work / "data"] if arguments[0] == "backup" else ["--url", client.url]
        line = [sys.executable, "-m", "service", *arguments, *place]
        return seconds(subprocess.run, line, check=True, capture_output=True)

    def post(path: str, **fields: Any) -> Any:
        return client.send(
            "POST", path, files={"image": next(files)}, data=fields
        ).raise_for_status()

    def get(path: str) -> Any:
        return client.call("GET", path)

    yield "Start to ready", server.start_seconds
    (picture := work / "query.jpg").write_bytes(next(files))
    yield "The command query", command("query", picture)
    yield "A query", usually(lambda: post("/query"))
    yield "Grouped by track", usually(lambda: post("/query", group_by="track", top_k=50))
    yield "Grouped by camera", usually(lambda: post("/query", group_by="camera"))
    yield "Re-ranked", usually(lambda: post("/query", rerank=True))
    yield "Export of 1,000", usually(lambda: post("/export", top_k=1000))
    seen = {"camera_id": "3", "timestamp": "1970-01-01T02:00Z"}
    yield "The first route, which learns the travel times", seconds(post, "/route", **seen)
    yield "A route", usually(lambda: post("/route", **seen))
    yield "By clothing", usually(lambda: client.query([], upper="red", top_k=50))
    yield "Info", usually(lambda: get("/info"))
    yield "A listing of 1,000", usually(lambda: get("/gallery?limit=1000"))
    newest = "/gallery?order=time&newest_first=true&count=true&limit=60"
    yield "The newest 60, with the total", usually(lambda: get(newest))
    yield "The same, of one camera", usually(lambda: get(f"{newest}&camera=3"))
    yield "20 pairs to label", usually(lambda: get("/pairs"))

    ids = [record["id"] for record in get("/gallery?limit=1000")["items"]]
    change = {"gallery_id": ids[:990], "label": "many", "whole_tracks": True}
    yield "Labelling 990 tracks", seconds(client.call, "POST", "/label", data=change)
    yield "Deleting them", seconds(client.call, "DELETE", "/gallery?label=many")
    yield "Deleting one crop", seconds(client.call, "DELETE", f"/gallery/{ids[-1]}")
    for number, record in enumerate(get(f"/gallery?limit={PEOPLE}")["items"]):
        alike = [m["id"] for m in client.query([], gallery_id=record["id"])["matches"]]
        client.call("POST", "/label", data={"gallery_id": alike, "label": number})
    yield f"The command adapt, with {PEOPLE} people", command("adapt")
    wait_until_quiet(server)
    yield "The command backup", command("backup", work / "backup")

    (crops := work / "crops").mkdir()
    for number, data in enumerate(bench.new_crops(FOLDER_CROPS)):
        (crops / f"{number}.jpg").write_bytes(data)
    yield f"The command ingest, for {FOLDER_CROPS:,} files", command("ingest", crops)
    for _ in range(limits.STANDING):
        post("/standing-queries", expires="1h")
    ingest(client, bench.new_crops(64))
    time.sleep(5)
    busy = seconds(ingest, client, bench.new_crops(FOLDER_CROPS))
    yield f"Adding {FOLDER_CROPS:,} crops with {limits.STANDING} standing queries", busy
