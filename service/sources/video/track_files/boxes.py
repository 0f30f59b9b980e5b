"""The boxes of people in a tracker's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from model.detection.boxes import Corners
from service.domain.errors import ServiceError
from service.sources.video.track_files.classes import people_and_weights
from service.sources.video.track_files.table import ROW, SHAPES, Table, read_table

UNTRACKED = 2**64 - 1  # DeepStream's id for a detection that is in no track
LARGEST = 1e15  # a larger number has lost digits if it was ever a float
FROM_ZERO = ("frameindex", "frameidx")


@dataclass(frozen=True)
class Boxes:
    frames: NDArray[np.int64]  # counted from 1
    tracks: list[int]
    corners: Corners  # counted from 0
    weights: NDArray[np.float64]  # the tracker's confidence; 0 for a box that is to be ignored
    others: int = 0  # the tracks that are not of people


def read_boxes(
    file: Path, person_classes: Sequence[str] = (), first_frame: int | None = None
) -> Boxes:
    """`first_frame` is the number that the file gives to the recording's first frame."""
    table = read_table(file)
    corners, tracks = _corners(table), _tracks(table)
    frames = _frames(table, first_frame)
    people, weights = people_and_weights(table, person_classes)
    tracked = np.array([track >= 0 for track in tracks]) & ~np.isnan(corners[:, 0])
    if not (kept := np.flatnonzero(people & tracked)).size:
        raise ServiceError(f"{file} holds detections, not tracks: no person's box has an id")
    own = [tracks[row] for row in kept]
    others = {tracks[row] for row in np.flatnonzero(~people & tracked)}.difference(own)
    return Boxes(frames[kept], own, corners[kept], weights[kept], len(others))


def _frames(table: Table, first: int | None) -> NDArray[np.int64]:
    frames = table.numbers("frame")
    for row in np.flatnonzero(~((frames >= (first or 0)) & (frames < LARGEST)) | (frames % 1 > 0)):
        cell = table.columns["frame"][row][:40]
        raise table.fault(int(row), f"the frame is {cell!r}, not a whole number from {first or 0}")
    if first is None:
        first = 0 if frames.min() == 0 or table.headings.get("frame") in FROM_ZERO else 1
    return (frames - first + 1).astype(np.int64)


def _tracks(table: Table) -> list[int]:
    """Returns each row's id, exactly however large it is, or -1 for a row that has none."""
    tracks = []
    for row, value in enumerate(np.nan_to_num(table.numbers("id"), nan=-1).tolist()):
        cell = table.columns["id"][row]
        if value % 1:
            raise table.fault(row, f"the id is {cell[:40]!r}, which is not a whole number")
        if value >= LARGEST and "e" in cell.lower():
            raise table.fault(row, f"the id {cell[:40]} has been rounded; write all its digits")
        track = int(Decimal(cell.replace(",", ".")) if value >= LARGEST else value)
        tracks.append(-1 if track == UNTRACKED else track)
    return tracks


def _corners(table: Table) -> Corners:
    """Returns each row's box, or four NaN for a row with none, as of a track that is lost."""
    shape = next(shape for shape in SHAPES if {*shape} <= table.columns.keys())
    cells = np.column_stack([table.numbers(name) for name in shape])
    empty = np.asarray(np.isnan(cells).all(axis=1))
    for row, column in np.argwhere(~(np.abs(cells) < LARGEST) & ~empty[:, None]).tolist():
        cell = table.columns[shape[column]][row][:40]
        raise table.fault(row, f"the {shape[column]} is {cell!r}, which is not a number of pixels")
    if empty.all():
        raise ServiceError(f"{table.file} has no rows of {ROW}")
    if cells[~empty, 2].max() <= 1:
        raise ServiceError(f"{table.file}: boxes must be in pixels, not in shares of the frame")
    if "right" in shape:
        return cells
    places, sides = cells[:, :2], cells[:, 2:]
    if "centre_x" in shape:
        return np.hstack([places - sides / 2, places + sides / 2])
    left, _, width, _ = cells[~empty].T
    if (sides > places)[~empty].all() and 2 * (width - left).std() < width.std():
        raise ServiceError(
            f"{table.file} seems to give each box's corners. It needs {ROW}, "
            "or a header such as frame, id, x1, y1, x2, y2."
        )
    return np.hstack([places, places + sides]) - 1  # MOTChallenge counts pixels from 1
