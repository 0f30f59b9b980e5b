"""Bounded queues in front of the use cases, so that a flood of one kind holds up no other."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from service.errors import BusyError

THREADS = 32

Result = TypeVar("Result")


class Lane:
    """For use on the event loop's thread."""

    def __init__(self, name: str, capacity: int) -> None:
        self._name, self._room = name, capacity
        self._threads = CapacityLimiter(THREADS)

    async def run(self, weight: int, work: Callable[[], Result]) -> Result:
        if weight > self._room:
            raise BusyError(self._name)
        self._room -= weight
        try:
            return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._room += weight
