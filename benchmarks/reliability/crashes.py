"""kill -9 at random moments, while three clients add and delete."""

import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx

from benchmarks.reliability.props import Figures, add, instant_model, is_whole, listed, require
from benchmarks.servers import passerby
from service.operations.data_folder import DataFolder

CLIENTS = 3
LONGEST_LIFE = 0.7  # seconds; the journal is first emptied after 0.5
BATCH = 8


class Ledger:
    """What the server has acknowledged. A change that it never answered may go either way."""

    def __init__(self) -> None:
        self.kept: set[int] = set()
        self.deleted: set[int] = set()
        self._starts = count(0, BATCH)

    def work(self, http: httpx.Client) -> None:
        with suppress(httpx.TransportError):
            while True:
                start = next(self._starts)
                seeds = range(start, start + random.randint(1, BATCH))
                add(http, seeds, track_id=str(start)).raise_for_status()
                by_track = random.random() < 0.5
                doomed = seeds if by_track else seeds[:1]
                self.kept.update(seeds[len(doomed) :])
                path = f"/gallery?track_id={start}" if by_track else f"/gallery/{start}"
                http.delete(path).raise_for_status()
                self.deleted.update(doomed)

    def check(self, http: httpx.Client) -> None:
        present = listed(http)
        require(self.kept <= present, f"acknowledged crops were lost: {self.kept - present}")
        require(not self.deleted & present, f"deleted crops came back: {self.deleted & present}")
        gauge = f"passerby_gallery_crops {float(len(present))}\n"
        require(gauge in http.get("/metrics").text, "the index and the store disagree")
        require(all(is_whole(http, seed) for seed in sorted(present)[-10:]), "a crop is damaged")


def kill_often(folder: Path, kills: int) -> Figures:
    model, data, ledger = instant_model(folder), DataFolder(folder / "data"), Ledger()
    for _ in range(kills):
        with passerby(data.path, *model) as server, ThreadPoolExecutor(CLIENTS) as pool:
            ledger.check(server.client.http)
            clients = [pool.submit(ledger.work, server.client.http) for _ in range(CLIENTS)]
            time.sleep(random.uniform(0, LONGEST_LIFE))
            os.kill(server.pid, signal.SIGKILL)
            for client in clients:
                client.result()
    with passerby(data.path, *model) as server:
        ledger.check(server.client.http)
    with closing(sqlite3.connect(data.database)) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check").fetchone()
    require(verdict == "ok", verdict)
    return {
        "Kills": f"{kills}",
        "Acknowledged crops, all still there": f"{len(ledger.kept):,}",
        "Acknowledged deletions, none undone": f"{len(ledger.deleted):,}",
    }
