"""Too much load, clients that stall or vanish, and load that goes on."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np

from benchmarks.reliability.props import Figures, add, instant_model, picture, require
from benchmarks.servers import Server, passerby
from benchmarks.speed.bench import seconds
from service.domain import limits

BATCH = 32
FACTOR, FLOOD_SECONDS = 5, 30
STALLED = 300  # clients of each kind
SOAK_CROPS = 2048


def overload(folder: Path) -> Figures:
    """Requests leave on a fixed beat, whether or not earlier ones have been answered."""
    seeds = count()
    with passerby(folder) as server, ThreadPoolExecutor(4) as pool:
        http = server.client.http
        figures = {}
        for path, size in (("/gallery", BATCH), ("/query", 1)):

            def request(path: str = path, size: int = size) -> bytes:
                files = [("image", picture(next(seeds))) for _ in range(size)]
                return _raw(http.build_request("POST", path, files=files))

            trial = [request() for _ in range(24 if size > 1 else 240)]
            rate = len(trial) / seconds(list, pool.map(lambda r: _send(http, r), trial))
            flood = [request() for _ in range(int(FACTOR * rate * FLOOD_SECONDS))]
            flooded = asyncio.run(_flood(server, flood))
            figures[f"{path}: pictures a second that it can take"] = f"{rate * size:.0f}"
            figures |= {f"{path}: {name}": figure for name, figure in flooded.items()}
    return figures


async def _flood(server: Server, requests: list[bytes]) -> Figures:
    url, times, memory = server.client.http.base_url, dict[int, list[float]](), []

    async def send(request: bytes) -> None:
        start = time.monotonic()
        reader, writer = await asyncio.open_connection(url.host, url.port)
        writer.write(request)
        status = int((await reader.readline()).split()[1])
        writer.close()
        times.setdefault(status, []).append(time.monotonic() - start)

    async with asyncio.TaskGroup() as group:
        start = time.monotonic()
        for number, request in enumerate(requests):
            await asyncio.sleep(start + FLOOD_SECONDS * number / len(requests) - time.monotonic())
            group.create_task(send(request))
            memory.append(server.resident_bytes())
    require(set(times) == {200, 503}, f"the statuses were {set(times)}")
    thirds = ", ".join(f"{part.max() / 1e6:.0f}" for part in np.array_split(memory, 3))
    return {
        f"{status}s; their median and p99, ms": f"{len(taken):,}; "
        + ", ".join(f"{1000 * p:,.0f}" for p in np.percentile(taken, [50, 99]))
        for status, taken in sorted(times.items())
    } | {"peak MB in each third": thirds}


def slow_clients(folder: Path) -> Figures:
    with passerby(folder) as server, ExitStack() as stack:
        http = server.client.http
        add(http, range(64)).raise_for_status()
        whole = _raw(http.build_request("POST", "/query", files={"image": picture(0)}))

        def median_ms() -> str:
            return f"{1000 * np.median([seconds(_send, http, whole) for _ in range(50)]):.0f}"

        figures = {"A query, ms": median_ms()}
        stalled = []
        for sent in (b"", whole[:30], whole[:-500]):
            for _ in range(STALLED):
                stalled.append(stack.enter_context(_connect(http)))
                stalled[-1].sendall(sent)
        start = time.monotonic()
        for _ in range(STALLED):
            with _connect(http) as vanishing:
                vanishing.sendall(whole[:-500])
        figures[f"With {len(stalled)} stalled clients, and {STALLED} that vanished"] = median_ms()
        for client in stalled:
            with suppress(ConnectionResetError):
                client.recv(1)  # a 408, or the end
        figures["Until all were turned away, s"] = f"{time.monotonic() - start:.0f}"
        return figures


def soak(folder: Path, duration: float) -> Figures:
    """The gallery keeps one size, as each new batch pushes the oldest out."""
    done, calls, starts = threading.Event(), count(), count(0, BATCH)
    with passerby(folder, *instant_model(folder)) as server, ThreadPoolExecutor() as pool:
        http = server.client.http

        def churn() -> None:
            start = next(starts)
            add(http, range(start, start + BATCH), track_id=str(start)).raise_for_status()
            http.delete(f"/gallery?track_id={start - SOAK_CROPS}").raise_for_status()

        def search() -> None:
            seed = next(calls)
            grouping = "track" if seed % 3 else None
            found = server.client.query([picture(seed)], rerank=seed % 2, group_by=grouping)
            for match in found["matches"][:2]:
                http.get(match["image_url"])
            http.get("/gallery").raise_for_status()

        def repeat(work: Callable[[], None]) -> None:
            while not done.is_set():
                work()

        clients = [pool.submit(repeat, work) for work in (churn, churn, search)]
        memory, end = [], time.monotonic() + duration
        while time.monotonic() < end:
            memory.append(server.resident_bytes())
            time.sleep(1)
        done.set()
        for client in clients:
            client.result()
    tenths = ", ".join(f"{np.median(part) / 1e6:.0f}" for part in np.array_split(memory, 10))
    return {
        "Crops added": f"{next(starts):,}",
        "Queries": f"{next(calls):,}",
        "Median MB in each tenth": tenths,
    }


def _raw(request: httpx.Request) -> bytes:
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()


def _connect(http: httpx.Client) -> socket.socket:
    address = http.base_url.host, http.base_url.port
    return socket.create_connection(address, timeout=2 * limits.SILENCE_SECONDS)


def _send(http: httpx.Client, request: bytes) -> None:
    with _connect(http) as client:
        client.sendall(request)
        require(client.recv(12) == b"HTTP/1.1 200", "a request within its capacity failed")
