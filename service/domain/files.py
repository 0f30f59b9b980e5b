"""Files and folders that only their owner can read."""

import os
from pathlib import Path

from service.domain.errors import ServiceError


def new_private_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ServiceError(f"{path} is not an empty folder, and this overwrites nothing")
    path.mkdir(parents=True, exist_ok=True)
    if path.stat().st_uid == os.getuid():  # else it is a mounted volume, and its owner decides
        path.chmod(0o700)


def for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
