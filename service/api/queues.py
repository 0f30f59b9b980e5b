"""Bounded queues in front of the use cases, so that a flood of one kind holds up no other."""

from collections.abc import Callable

from anyio import CapacityLimiter, to_thread

from service.domain.errors import BusyError
from service.operations import metrics

THREADS = 32


class Queue:
    """It is for use on the event loop's thread."""

    def __init__(self, name: str, capacity: int) -> None:
        self._name, self._room = name, capacity
        self._threads = CapacityLimiter(THREADS)
        metrics.QUEUE_DEPTH.labels(name).set_function(lambda: capacity - self._room)

    async def run[Result](self, work: Callable[[], Result], weight: int = 1) -> Result:
        self.check_room(weight)
        self._room -= weight
        try:
            return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._room += weight

    def check_room(self, weight: int = 1) -> None:
        if weight > self._room:
            raise BusyError(self._name)
