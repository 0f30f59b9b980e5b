"""The folder that a server keeps everything in."""

import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from service.errors import ServiceError
from service.store.database import copy_database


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
    def claimed(self, advice: str) -> Iterator[None]:
        """Keep other servers out. The system drops the lock however this process ends."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path / "lock", "w", opener=for_owner_only) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServiceError(
                    f"another server is already using the data folder {self.path}. {advice}"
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

    def copy_to(self, target: Path) -> None:
        """Its database appears whole or not at all. It keeps the owner's key, so clients go on."""
        if not self.database.exists():
            raise ServiceError(f"{self.path} holds no gallery")
        new_private_folder(target)
        with tempfile.TemporaryDirectory(".partial", dir=target) as partial:
            copy = DataFolder(Path(partial))
            copy_database(self.database, copy.database)
            if self.key_file.exists():
                shutil.copy(self.key_file, DataFolder(target).key_file)
            copy.database.rename(DataFolder(target).database)
        folder = os.open(target, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def new_private_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ServiceError(f"{path} is not an empty folder, and this overwrites nothing")
    path.mkdir(parents=True, exist_ok=True)
    if path.stat().st_uid == os.getuid():  # else it is a mounted volume, and its owner decides
        path.chmod(0o700)


def for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
