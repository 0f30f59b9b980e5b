"""How long a deleted crop stays in the data folder's files, while ingest and queries go on."""

import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.reliability.props import Figures, add, picture, require
from benchmarks.servers import passerby
from service.operations.data_folder import DataFolder

GALLERY, DELETIONS = 512, 20
PROMISE = 10  # seconds


def time_it(folder: Path) -> Figures:
    done, waits = threading.Event(), []
    with passerby(folder) as server, ThreadPoolExecutor() as pool:
        http = server.client.http
        add(http, range(GALLERY)).raise_for_status()

        def keep_busy(start: int) -> None:
            while not done.is_set():
                add(http, range(start, start := start + 4)).raise_for_status()
                server.client.query([picture(start)])

        busy = [pool.submit(keep_busy, n * 10**6) for n in (1, 2)]
        try:
            for seed in random.sample(range(GALLERY), DELETIONS):
                traces = _traces(DataFolder(folder), seed)
                require(_in_files(folder, traces), "the search for traces finds nothing at all")
                start = time.monotonic()
                http.delete(f"/gallery/{seed}").raise_for_status()
                while _in_files(folder, traces):
                    require(time.monotonic() < start + PROMISE, f"crop {seed} is still in a file")
                    time.sleep(0.1)
                waits.append(time.monotonic() - start)
        finally:
            done.set()
        for client in busy:
            client.result()
    return {"Deletions": f"{len(waits)}", "Longest until in no file, s": f"{max(waits):.1f}"}


def _traces(folder: DataFolder, seed: int) -> list[bytes]:
    """A piece each of the picture, the vector and the stripes."""
    query = "SELECT vector, stripes FROM descriptors JOIN crops USING (key) WHERE id = ?"
    with closing(sqlite3.connect(folder.database)) as connection:
        blobs = connection.execute(query, [str(seed)]).fetchone()
    return [blob[-200:-168] for blob in (picture(seed), *blobs)]


def _in_files(folder: Path, traces: list[bytes]) -> bool:
    contents = [path.read_bytes() for path in folder.iterdir() if path.is_file()]
    return any(trace in content for content in contents for trace in traces)
