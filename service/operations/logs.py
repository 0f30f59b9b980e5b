"""The server's log: a JSON object on each line of stderr, or text for a person."""

import logging
import os
import queue
import sys
import threading
from contextlib import suppress
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

BACKLOG = 10_000  # lines
LAST_WORDS_SECONDS = 2

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def start_logging(as_json: bool) -> None:
    handler = _Patient()
    handler.setFormatter(
        JsonFormatter(
            "%(levelname)s %(message)s %(request_id)s",
            rename_fields={"levelname": "level"},
            timestamp="time",
        )
        if as_json
        else logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("service").setLevel(logging.INFO)


class _Patient(logging.Handler):
    """Writes from a thread of its own, and drops lines sooner than let a stuck reader stop us."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        record.request_id = request_id.get()
        if self._lines.qsize() < BACKLOG:
            self._lines.put(self.format(record))

    def close(self) -> None:
        self._lines.put(None)
        self._writer.join(LAST_WORDS_SECONDS)
        super().close()

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            with suppress(OSError):  # such as a full disk
                os.write(sys.stderr.fileno(), f"{line}\n".encode(errors="backslashreplace"))
