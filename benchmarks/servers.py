"""Servers in processes of their own, as users run them."""

import os
import secrets
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from service.client.http import Client


@dataclass(frozen=True)
class Server:
    client: Client
    pid: int
    start_seconds: float

    def peak_bytes(self) -> int:
        """Resident, at any time since it started."""
        return self._memory("VmHWM")

    def resident_bytes(self) -> int:
        return self._memory("VmRSS")

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _memory(self, name: str) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(status.split(f"{name}:")[1].split()[0])


@contextmanager
def running(module: str, *arguments: str, **settings: str) -> Iterator[Server]:
    """`module` has to print "Listening on URL" to stderr."""
    key, start = secrets.token_urlsafe(), time.perf_counter()
    command = [sys.executable, "-m", module, *arguments]
    env = os.environ | settings | {"PASSERBY_API_KEY": key}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stderr or ():
                said += line
                if "Listening on " in line:
                    threading.Thread(target=deque, args=(process.stderr, 0), daemon=True).start()
                    with closing(Client(line.split("Listening on ")[1].split()[0], key)) as client:
                        client.http.get("/readyz").raise_for_status()
                        yield Server(client, process.pid, time.perf_counter() - start)
                    return
            sys.exit(f"{said}{module} did not start")
        finally:
            process.terminate()
            process.wait()


def passerby(folder: Path, *options: str, **settings: str) -> AbstractContextManager[Server]:
    return running(
        "service", "serve", "--port", "0", "--data-dir", str(folder), *options, **settings
    )
