"""The two-camera protocol's inputs, from feature files or from folders of frames."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from index.adaptation.two_cameras import MIN_PEOPLE, Camera
from index.descriptors import Floats, Keys
from model.datasets.matrices import read_features, read_splits
from model.datasets.tracks import Track, read_tracks
from model.runtime.pictures import read_crop
from service.domain.errors import ServiceError

RANDOM_SPLITS = 10

Watch = Callable[[Sequence[Any]], Iterable[Any]]  # yields the same, and shows progress


def read_cameras(
    first: Path, second: Path, split_file: str | None, watch: Watch
) -> tuple[Camera, Camera, list[Keys]]:
    splits = list(read_splits(split_file)) if split_file else None
    expected = len(splits[0]) if splits else None
    if first.is_dir() and second.is_dir():
        pairs = read_tracks(first, second, expected)
        _check_count(len(pairs), expected)
        a, b = zip(*([_describe(track) for track in pair] for pair in watch(pairs)), strict=True)
    else:
        by_label = [read_features(str(source), expected) for source in (first, second)]
        if by_label[0].keys() != by_label[1].keys():
            counts = f"{len(by_label[0])} in {first}, and {len(by_label[1])} in {second}"
            raise ServiceError(f"the two cameras need the same people, but there are {counts}")
        a, b = (tuple(each.values()) for each in by_label)
        _check_count(len(a), expected)
        if a[0].shape[1] != b[0].shape[1]:
            sizes = f"{a[0].shape[1]} in {first}, and {b[0].shape[1]} in {second}"
            raise ServiceError(f"the two cameras need the same features, but there are {sizes}")
    rng = np.random.default_rng(0)
    return _camera(a), _camera(b), splits or [rng.permutation(len(a)) for _ in range(RANDOM_SPLITS)]


def _check_count(people: int, expected: int | None) -> None:
    if expected not in (None, people):
        raise ServiceError(f"the splits are of {expected} people, but the cameras share {people}")
    if people < MIN_PEOPLE:
        raise ServiceError(f"the protocol needs {MIN_PEOPLE} people or more, not {people}")


def _describe(track: Track) -> Floats:
    from model.handcrafted.track import describe_track  # only frames need scikit-image

    return describe_track([read_crop(path) for path in track])[None]


def _camera(people: Sequence[Floats]) -> Camera:
    return Camera(np.concatenate(people), np.repeat(np.arange(len(people)), list(map(len, people))))
