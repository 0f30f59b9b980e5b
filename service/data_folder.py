"""The folder that a server keeps everything in."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from service.errors import ServiceError


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "gallery.sqlite"

    @property
    def int8_cache(self) -> Path:
        return self.path / "int8-model.cache"

    @property
    def key_file(self) -> Path:
        return self.path / "api-key"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other servers out. The system drops the lock however this process ends."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path / "lock", "w", opener=for_owner_only) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServiceError(
                    f"another server is already using the data folder {self.path}. "
                    "Stop it, or give this one its own --data-dir."
                ) from None
            yield

    def api_key(self) -> str:
        """The folder's own key, made at the first start."""
        key = self.key_file.read_text().strip() if self.key_file.exists() else ""
        if not key:
            key = secrets.token_urlsafe(32)
            with open(self.key_file, "w", opener=for_owner_only) as file:
                print(key, file=file, flush=True)
                os.fsync(file.fileno())
        return key


def for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
