"""A thread that does one job in the background, and tries again until it succeeds."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Worker:
    def __init__(
        self,
        name: str,
        job: Callable[[], bool | None],
        every: float | None,
        due: threading.Event | None = None,
        delay: float = 0,
    ) -> None:
        """The job runs at once, `every` so many seconds, and `delay` after `due` is set.

        It returns True if it has more to do straight away.
        """
        self._name, self._job, self._every, self._delay = name, job, every, delay
        self._due, self._closing = due or threading.Event(), threading.Event()
        self._failing = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._due.set()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            self._due.clear()
            if self._closing.is_set():
                return
            more = self._attempt()
            if self._failing:
                self._closing.wait(RETRY_SECONDS)
            elif not more and self._due.wait(self._every):
                self._closing.wait(self._delay)

    def _attempt(self) -> bool:
        try:
            more = self._job()
        except Exception as error:
            if not self._failing:
                log.exception("The %s worker will keep trying: %.200s", self._name, error)
            self._failing = True
            return True
        if self._failing:
            log.info("The %s worker is working again", self._name)
        self._failing = False
        return bool(more)
