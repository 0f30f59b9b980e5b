"""The folder that a server keeps everything in."""

import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from service.domain.errors import ServiceError
from service.domain.files import for_owner_only, new_private_folder
from service.store.copying import copy_gallery
from service.store.postgres import Postgres
from service.store.sqlite import Sqlite, copy_database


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
            yield

    def api_key(self) -> str:
        """The folder's own key, made at the first start."""
        with open(self.key_file, "a+", opener=for_owner_only) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # replicas may start together
            if not (key := self.key_file.read_text().strip()):
                print(key := secrets.token_urlsafe(32), file=file, flush=True)
                os.fsync(file.fileno())
        return key

    def copy_to(self, target: Path, database_url: str | None = None) -> None:
        """Its database appears whole or not at all. It keeps the owner's key, so clients go on."""
        if not (database_url or self.database.exists()):
            raise ServiceError(f"{self.path} holds no gallery")
        new_private_folder(target)
        with tempfile.TemporaryDirectory(".partial", dir=target) as partial:
            copy = DataFolder(Path(partial))
            if database_url:
                with (
                    closing(Postgres(database_url)) as shared,
                    closing(Sqlite(copy.database)) as file,
                ):
                    copy_gallery(shared, file)
            else:
                copy_database(self.database, copy.database)
            if self.key_file.exists():
                shutil.copy(self.key_file, DataFolder(target).key_file)
            copy.database.rename(DataFolder(target).database)
        folder = os.open(target, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
