"""The cameras to follow. A stream's address is a secret, and no message here repeats it."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from service.domain.errors import ServiceError
from service.domain.fields import Sighting

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
EXAMPLE = 'door = "rtsp://user:password@host/stream"'


@dataclass(frozen=True)
class Camera:
    name: str
    url: str = field(repr=False)
    source: str  # the scheme, host and port alone, as some makers put the password in the path

    @classmethod
    def checked(cls, name: str, url: str) -> Self:
        if "://" in name:
            raise ServiceError("a camera's name is a word such as door, and not its address")
        Sighting.checked({"camera_id": name})
        try:
            parts = urlsplit(url := url.strip())
            # An @ after the host means that a / ? or # in the password has ended the host early.
            is_clear = bool(parts.hostname) and parts.port != 0
            is_clear &= "@" not in parts.path + parts.query + parts.fragment and url.isprintable()
        except ValueError:
            is_clear = False
        if not is_clear or parts.scheme not in SCHEMES:
            raise ServiceError(
                f"the address of {name} must be like rtsp://user:password@host:554/stream, and "
                f"start with one of {', '.join(SCHEMES)}. In a password, write / as %2F, ? as %3F, "
                "# as %23, [ as %5B, ] as %5D and @ as %40."
            )
        source = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return cls(name.strip(), parts.scheme + url[len(parts.scheme) :], source)


def read_cameras(arguments: Sequence[str], name: str | None) -> list[Camera]:
    """Takes a command's arguments, which are one stream's address or one file of cameras."""
    if len(arguments) != 1:
        raise ServiceError("give one stream's address, or one file that lists several cameras")
    (given,) = arguments
    if "://" in given:
        if not name:
            raise ServiceError("give the stream's camera a name, such as --camera door")
        return [Camera.checked(name, given)]
    if not os.path.isfile(given):
        raise ServiceError("that is neither a file of cameras nor an address such as rtsp://host/")
    if name:
        raise ServiceError("--camera goes with one stream's address; a file names its own cameras")
    return _listed_in(Path(given))


def _listed_in(file: Path) -> list[Camera]:
    advice = f"{file} must be UTF-8 TOML with a line for each camera, such as {EXAMPLE}"
    try:
        entries = tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ServiceError(f"{advice}. For a recording, use ingest-video.") from None
    except tomllib.TOMLDecodeError as error:
        place = str(error).rpartition("(")[2].rstrip(")")  # the rest may quote the file
        raise ServiceError(f"{advice}. The fault, or a repeated name, is {place}.") from None
    if not entries or not all(isinstance(url, str) for url in entries.values()):
        raise ServiceError(f"{advice}. Put quotes around a name that has a dot or a space.")
    return [Camera.checked(name, url) for name, url in entries.items()]
