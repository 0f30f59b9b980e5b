"""Work that a thread does when it is asked to, and tries again until it is done."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Worker:
    """`work` returns True if it has to be called again."""

    def __init__(
        self,
        name: str,
        work: Callable[[], bool | None],
        delay: float = 0,
        every: float | None = None,
    ) -> None:
        """It waits `delay` after being woken, and wakes by itself `every` so many seconds."""
        self._name, self._work, self._delay, self._every = name, work, delay, every
        self._woken, self._closing = threading.Event(), threading.Event()
        self._failing = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """Stop, after one more call if one is due."""
        self._closing.set()
        self._woken.set()
        self._thread.join()

    def _serve(self) -> None:
        last = False
        while not last:
            self._woken.wait(self._every)
            last = self._closing.wait(RETRY_SECONDS if self._failing else self._delay)
            self._woken.clear()
            if self._attempt() or self._closing.is_set():
                self._woken.set()

    def _attempt(self) -> bool:
        try:
            again = self._work()
        except Exception as error:
            if not self._failing:
                log.exception("The %s thread will keep trying: %.200s", self._name, error)
            self._failing = True
            return True
        if self._failing:
            log.info("The %s thread is working again", self._name)
        self._failing = False
        return bool(again)
