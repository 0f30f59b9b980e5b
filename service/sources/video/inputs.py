"""Sorts a command's arguments into recordings and a track file, and finds when each one starts."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from model.datasets.samples import files_under
from service.domain.errors import ServiceError

VIDEO_SUFFIXES = re.compile(
    r"(?i)\.(h?26[45]|3gp|asf|avi|dav|flv|hevc|m2?ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|mxf|ogv|ts|webm"
    r"|wmv|y4m)"
)
TEXT_SUFFIXES = frozenset({".txt", ".csv", ".tsv"})
TIME_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ T]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)(Z)?"
)


def sort_arguments(arguments: Sequence[str]) -> tuple[list[Path], Path | None]:
    """Returns the recordings, with each folder of videos opened out, and the track file if any."""
    if any("://" in argument for argument in arguments):  # it may hold a password, so isn't shown
        raise ServiceError("ingest-video reads files; to follow a stream, use `passerby watch`")
    paths = [Path(argument) for argument in arguments]
    if missing := next((path for path in paths if not path.exists()), None):
        raise ServiceError(f"{missing} does not exist")
    tracks = [path for path in paths if _is_text(path)]
    if tracks and (len(paths) != 2 or tracks != paths[1:]):
        raise ServiceError(
            f"{tracks[0]} is not a video. With a track file, give one video first, then its tracks."
        )
    found = [video for path in paths if path not in tracks for video in _videos_in(path)]
    if tracks and len(found) > 1:
        raise ServiceError(f"a track file goes with one video, but {paths[0]} holds {len(found)}")
    return list({path.resolve(): path for path in found}.values()), tracks[0] if tracks else None


def starts(
    paths: Sequence[Path], first: datetime | None, read_time: Callable[[str], datetime]
) -> list[datetime | None]:
    """Returns when each recording starts, or None for one that follows on from the one before.

    `first` is the user's time for the first. `read_time` places a time that names no zone.
    """
    named = [_time_in_name(path) for path in paths]
    if first is None:
        for path, time in zip(paths, named, strict=True):
            if not time:
                raise ServiceError(
                    f"give --start, as the name {path.name} holds no time such as 20260314_093000"
                )
        return [read_time(time.isoformat()) for time in named if time]
    clocks = [time.replace(tzinfo=None) for time in named if time]
    if len(clocks) == len(paths) == len(set(clocks)):
        with suppress(ServiceError):  # with a zone, a change to or from summer time is allowed for
            clocks = [read_time(time.isoformat()).astimezone(UTC) for time in named if time]
        return [first + (clock - clocks[0]) for clock in clocks]
    return [first, *[None] * (len(paths) - 1)]


def _time_in_name(path: Path) -> datetime | None:
    if found := TIME_IN_NAME.search(path.name):
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}{}".format(*found.groups("")))
    return None


def _videos_in(path: Path) -> list[Path]:
    """A file stands for itself, and so does a folder with no videos, which may hold frames."""
    files = files_under(path) if path.is_dir() else []
    videos = [file for file in files if VIDEO_SUFFIXES.fullmatch(file.suffix)]
    return sorted(videos, key=_with_numbers_padded) or [path]


def _with_numbers_padded(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _is_text(path: Path) -> bool:
    if path.is_dir() or VIDEO_SUFFIXES.fullmatch(path.suffix):
        return False
    if path.suffix.lower() in TEXT_SUFFIXES or not path.is_file():  # a pipe can be read only once
        return True
    with path.open("rb") as file:
        return b"\0" not in file.read(1024)
