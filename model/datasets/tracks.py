"""Two cameras' tracks: a folder of frames for each person, as in PRID 2011 and iLIDS-VID."""

import re
from pathlib import Path

from model.datasets.samples import pictures_under
from model.errors import ModelError
from model.names import name_key

Track = list[Path]

PRID = ("cam_a", "cam_b")
PRID_SHARED = 200  # past this number, the two cameras' folders of one name hold different people
LAYOUTS = (
    *((f"{above}cam_a", f"{above}cam_b") for above in ("multi_shot/", "")),
    *((f"{above}cam1", f"{above}cam2") for above in ("i-LIDS-VID/sequences/", "sequences/", "")),
)


def camera_folders(root: Path) -> tuple[Path, Path] | None:
    for first, second in LAYOUTS:
        if any((root / first).glob("person*/")) and (root / second).is_dir():
            return root / first, root / second
    return None


def read_tracks(first: Path, second: Path, count: int | None) -> list[tuple[Track, Track]]:
    """Each person that both cameras saw, by name.

    PRID 2011's published splits leave out short tracks, so of that set `count` keeps the longest.
    """
    a, b = _by_person(first), _by_person(second)
    pairs = [(a[person], b[person]) for person in a if person in b]
    if (first.name, second.name) == PRID:
        pairs = [p for p in pairs if max(_numbers(p[0][0].parent), default=0) <= PRID_SHARED]
        longest = sorted(range(len(pairs)), key=lambda n: -min(map(len, pairs[n])))[:count]
        pairs = [pairs[n] for n in sorted(longest)]
    if not pairs:
        raise ModelError(f"{first} and {second} share no person: each needs PERSON/frame files")
    return pairs


def _by_person(camera: Path) -> dict[str, Track]:
    tracks: dict[str, Track] = {}
    for path in sorted(pictures_under(camera), key=lambda p: (_numbers(p.parent), _numbers(p))):
        if path.parent != camera:
            tracks.setdefault(name_key(path.relative_to(camera).parts[0]), []).append(path)
    return tracks


def _numbers(path: Path) -> list[int]:
    """So that frame 10 comes after frame 9."""
    return list(map(int, re.findall(r"\d+", path.stem)))
