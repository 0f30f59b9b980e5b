"""Three replicas under load, while one of them, then PostgreSQL, then Milvus is killed."""

import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path

import httpx

from benchmarks.engines import Milvus, PostgreSql, started
from benchmarks.reliability.props import Figures, add, instant_model, listed, picture, require
from benchmarks.servers import Server, passerby

BATCH = 8
PATIENCE = 90  # seconds


class Load:
    """For each replica, a client that adds and deletes, and one that searches."""

    def __init__(self) -> None:
        self.kept, self.deleted = set[int](), set[int]()
        self.replies = Counter[tuple[str, int, str]]()
        self.done, self._starts = threading.Event(), count(0, BATCH)

    def repeat(self, work: Callable[[httpx.Client], None], http: httpx.Client) -> None:
        with suppress(httpx.TransportError):  # its replica was killed
            while not self.done.wait(0.05):
                work(http)

    def write(self, http: httpx.Client) -> None:
        start = next(self._starts)
        if self._noted("write", add(http, range(start, start + BATCH))):
            self.kept.update(range(start + 1, start + BATCH))
            if self._noted("write", http.delete(f"/gallery/{start}")):
                self.deleted.add(start)

    def search(self, http: httpx.Client) -> None:
        self._noted("query", _ask(http, 1))

    def _noted(self, kind: str, reply: httpx.Response) -> bool:
        cause = reply.json()["detail"].partition(":")[0] if reply.status_code == 503 else ""
        self.replies[kind, reply.status_code, cause] += 1
        return reply.is_success


def kill_each(folder: Path, outage: float = 5) -> Figures:
    figures: Figures = {}
    for engine in ("FAISS", "Milvus"):
        with ExitStack() as stack:
            postgres = stack.enter_context(started(PostgreSql))
            victims: dict[str, PostgreSql | Milvus] = {"PostgreSQL": postgres}
            settings = {"PASSERBY_DATABASE_URL": postgres.new_database()}
            if engine == "Milvus":
                victims["Milvus"] = milvus = stack.enter_context(started(Milvus))
                settings["PASSERBY_MILVUS_URL"] = milvus.url
            model = instant_model(folder)
            replicas = [
                stack.enter_context(passerby(folder / engine, *model, **settings)) for _ in range(3)
            ]
            found = _trial(replicas, victims, outage)
            figures |= {f"{engine}: {name}": figure for name, figure in found.items()}
    return figures


def _trial(
    replicas: list[Server], victims: dict[str, PostgreSql | Milvus], outage: float
) -> Figures:
    load, (first, second, _) = Load(), (replica.client.http for replica in replicas)
    figures = {}
    with ThreadPoolExecutor(2 * len(replicas)) as pool:
        clients = [
            pool.submit(load.repeat, work, replica.client.http)
            for replica in replicas
            for work in (load.write, load.search)
        ]
        try:
            lags = [_lag(first, second, seed) for seed in range(10**9, 10**9 + 10)]
            figures["longest lag between replicas, s"] = f"{max(lags):.2f}"
            os.kill(replicas[-1].pid, signal.SIGKILL)
            for number, (name, victim) in enumerate(victims.items(), start=1):
                time.sleep(outage)
                victim.kill()
                load.replies.clear()
                time.sleep(outage)
                victim.start()
                back = _until(partial(_is_working, first, second, 2 * 10**9 + number))
                figures[f"s from {name}'s return to a fresh search"] = f"{back:.1f}"
                require({s for _, s, _ in load.replies} <= {200, 204, 503}, f"{load.replies}")
                causes = sorted({f"{kind}: {cause}" for kind, _, cause in load.replies if cause})
                require(causes, f"no one was told that {name} was away")
                figures[f"503s without {name}"] = "; ".join(causes)
        finally:
            load.done.set()
        for client in clients:
            client.result()
    present = listed(first)
    require(load.kept <= present, f"acknowledged crops were lost: {load.kept - present}")
    require(not load.deleted & present, "deleted crops came back")
    for http in (first, second):
        http.get("/readyz").raise_for_status()
        unfound = [
            seed for seed in sorted(present)[:: len(present) // 300 + 1] if not _finds(http, seed)
        ]
        require(not unfound, f"crops are missing from an index: {unfound}")
    return figures | {"acknowledged crops, none lost": f"{len(load.kept):,}"}


def _lag(first: httpx.Client, second: httpx.Client, seed: int) -> float:
    add(first, range(seed, seed + 1)).raise_for_status()
    return _until(lambda: _finds(second, seed))


def _is_working(first: httpx.Client, second: httpx.Client, seed: int) -> bool:
    added = add(first, range(seed, seed + 1)).is_success
    return added and _finds(first, seed) and _finds(second, seed)


def _until(holds: Callable[[], bool]) -> float:
    start = time.monotonic()
    while not holds():
        require(time.monotonic() < start + PATIENCE, "it did not recover")
        time.sleep(0.05)
    return time.monotonic() - start


def _ask(http: httpx.Client, seed: int) -> httpx.Response:
    return http.post("/query", files={"image": picture(seed)}, data={"top_k": "1"})


def _finds(http: httpx.Client, seed: int) -> bool:
    return [match["id"] for match in _ask(http, seed).json().get("matches", ())] == [str(seed)]
