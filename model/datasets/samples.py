"""One labelled crop, and finding crops' files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from model.runtime.formats import FORMATS, SUFFIXES

DISTRACTOR = ""  # the person of a crop that shows none of the labelled people
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir"})


@dataclass(frozen=True)
class Sample:
    path: Path
    person: str
    camera: str | None

    @property
    def view(self) -> str:
        """Crops of one person from one view don't count as matches. No camera: a view apiece."""
        return self.camera or str(self.path)


def by_person(samples: list[Sample]) -> dict[str, list[Sample]]:
    grouped: dict[str, list[Sample]] = {}
    for sample in samples:
        grouped.setdefault(sample.person, []).append(sample)
    return grouped


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


def is_picture(path: Path) -> bool:
    """By its suffix, so that a damaged picture is reported; failing that, by its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except OSError, ValueError, Image.DecompressionBombError:
        return False


def files_under(folder: Path, changing: bool = False) -> list[Path]:
    """Every file that isn't hidden, at any depth, in order. A linked folder is read once.

    In a `changing` folder, one that goes away while it is being read is no fault.
    """
    return sorted(_walk(folder, changing))


def _walk(folder: Path, changing: bool = False) -> Iterator[Path]:
    def failed(error: OSError) -> None:
        if not (changing and isinstance(error, FileNotFoundError)):
            raise error

    seen: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=failed, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        paths = (Path(parent, name) for name in names if not is_hidden(name))
        yield from filter(Path.is_file, paths)


def subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(Path(e.path) for e in entries if e.is_dir() and not is_hidden(e.name))


def holds_pictures(folder: Path) -> bool:
    """Say whether there is a picture at any depth. It stops at the first that it finds."""
    return any(map(is_picture, _walk(folder)))


def pictures_under(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if is_picture(path)]
