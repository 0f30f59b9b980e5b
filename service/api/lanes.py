"""Bounded queues in front of the use cases, so that a flood of one kind holds up no other.

All are for use on the event loop's thread.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Generic, TypeVar

from anyio import CapacityLimiter, to_thread

from service.domain.errors import BusyError
from service.operations import metrics

THREADS = 32
CARPOOLS = 3  # under way at once: one is decoded, one embedded and one stored
SEATS = 8  # requests in each
BOARDING_SECONDS = 0.003

Item = TypeVar("Item")
Result = TypeVar("Result")
Rider = tuple[list[Item], asyncio.Future[list[Result]]]


class Queue:
    def __init__(self, name: str, capacity: int) -> None:
        self._name, self._room = name, capacity
        self._threads = CapacityLimiter(THREADS)
        metrics.QUEUE_DEPTH.labels(name).set_function(lambda: capacity - self._room)

    async def run(self, weight: int, work: Callable[[], Result]) -> Result:
        with self.admitted(weight):
            return await to_thread.run_sync(work, limiter=self._threads)

    def check_room(self, weight: int = 1) -> None:
        if weight > self._room:
            raise BusyError(self._name)

    @contextmanager
    def admitted(self, weight: int) -> Iterator[None]:
        self.check_room(weight)
        self._room -= weight
        try:
            yield
        finally:
            self._room += weight


class Carpool(Generic[Item, Result]):
    """Small requests that are waiting go as one call, and so share batches and a transaction.

    `work` gives one result for each item. A lone request leaves at once.
    """

    def __init__(self, lane: Queue, work: Callable[[list[Item]], list[Result]]) -> None:
        self._lane, self._work = lane, work
        self._waiting: deque[Rider[Item, Result]] = deque()
        self._under_way = 0
        self._drivers: set[asyncio.Task[None]] = set()

    async def run(self, items: list[Item]) -> list[Result]:
        with self._lane.admitted(len(items)):
            results = asyncio.get_running_loop().create_future()
            self._waiting.append((items, results))
            self._drivers = {driver for driver in self._drivers if not driver.done()}
            if len(self._drivers) < CARPOOLS:
                self._drivers.add(asyncio.create_task(self._drive()))
            return await asyncio.shield(results)

    async def _drive(self) -> None:
        while riders := await self._board():
            everything = [item for items, _ in riders for item in items]
            self._under_way += 1
            try:
                done = await self._lane.run(0, partial(self._work, everything))
            except Exception as error:
                for _, results in riders:
                    results.set_exception(error)
                continue
            finally:
                self._under_way -= 1
            for items, results in riders:
                results.set_result(done[: len(items)])
                done = done[len(items) :]

    async def _board(self) -> list[Rider[Item, Result]]:
        """While another call keeps the network busy, wait for as long as requests keep coming."""
        seen = 0
        while self._under_way and seen < len(self._waiting) < SEATS:
            seen = len(self._waiting)
            await asyncio.sleep(BOARDING_SECONDS)
        return [self._waiting.popleft() for _ in range(min(SEATS, len(self._waiting)))]
