"""The folder that a server keeps everything in."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from service.domain.errors import ServiceError
from service.domain.files import for_owner_only


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "gallery.sqlite"

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def key_file(self) -> Path:
        return self.path / "api-key"

    @contextmanager
    def claimed(self, advice: str, by_replica: bool = False) -> Iterator[None]:
        """Keep other servers out, but for replicas. The lock goes however this process ends."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path / "lock", "w", opener=for_owner_only) as lock:
            try:
                fcntl.flock(lock, (fcntl.LOCK_SH if by_replica else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServiceError(
                    f"another server is already using the data folder {self.path}. {advice}"
                ) from None
            (self.path / "int8-model.cache").unlink(missing_ok=True)  # it is in `models` now
            yield

    def api_key(self) -> str:
        """The folder's own key, made at the first start."""
        with open(self.key_file, "a+", opener=for_owner_only) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # replicas may start together
            if not (key := self.key_file.read_text().strip()):
                print(key := secrets.token_urlsafe(32), file=file, flush=True)
                os.fsync(file.fileno())
        return key
