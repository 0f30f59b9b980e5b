"""Downloads the default detector, YOLOX-Nano, once from its makers' release."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import httpx

from service.domain.errors import ServiceError
from service.settings import DEFAULT_DETECTOR as NAME

URL = f"https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/{NAME}"
SHA256 = "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"


def default_detector(
    folder: Path, say: Callable[[str], None], url: str = URL, sha256: str = SHA256
) -> Path:
    """Returns the detector's file in `folder`, and downloads it first if it isn't there."""
    if (file := folder / NAME).exists():
        return file
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    advice = f"Get it on another machine, and save it as {file} or give it with --detector."
    say(f"Downloading the detector YOLOX-Nano (3.7 MB, Apache 2.0) from {url}")
    try:
        reply = httpx.get(url, follow_redirects=True, timeout=httpx.Timeout(60, connect=10))
    except httpx.HTTPError as error:
        raise ServiceError(f"can't download {url} ({error}). {advice}") from None
    if not reply.is_success:
        raise ServiceError(f"can't download {url} (status {reply.status_code}). {advice}")
    if hashlib.sha256(reply.content).hexdigest() != sha256:
        raise ServiceError(f"what came from {url} has not the SHA-256 {sha256}. {advice}")
    draft = file.with_suffix(f".{os.getpid()}.part")
    draft.write_bytes(reply.content)
    draft.replace(file)
    return file
