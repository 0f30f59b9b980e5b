"""A tracker's output in MOTChallenge's format, and the few boxes of each track worth keeping."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from service.domain.errors import ServiceError

ROW = "frame, id, left, top, width, height"
SMALLEST = (8, 24)  # width and height in pixels, of what is inside the frame
MOST_IN_A_FRAME = 2000


@dataclass(frozen=True)
class Boxes:
    frames: NDArray[np.int64]  # counted from 0
    tracks: NDArray[np.int64]
    corners: NDArray[np.float64]  # (N, 4): x1, y1, x2, y2, counted from 0
    weights: NDArray[np.float64]  # the tracker's confidence; 0 for a box that is to be ignored


@dataclass(frozen=True)
class Choice:
    frame: int
    track: int
    box: tuple[int, int, int, int]  # within the frame


def read_boxes(file: Path) -> Boxes:
    with file.open("rb") as start:
        if b"\0" in start.read(1024):
            raise ServiceError(f"{file} is not UTF-8 text; the video comes first, then the tracks")
    rows: list[list[float]] = []
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), start=1):
        if re.search(r"[;\t]", line) and not re.search(r",\s", line):
            line = line.replace(",", ".")  # a decimal comma
        if not (cells := re.findall(r'[^\s,;"]+', line)) or line.lstrip().startswith("#"):
            continue
        try:
            numbers = [float(cell) for cell in cells]
        except ValueError:
            numbers = []
        if not (numbers or rows):
            continue  # a title or a header
        if len(numbers) < 6 or not all(abs(n) < 1e15 for n in numbers) or numbers[0] % 1:
            raise ServiceError(f"{file}, line {number}: a row starts with the numbers {ROW}")
        rows.append([len(numbers), *numbers, -1, -1, -1][:10])
    if not rows:
        raise ServiceError(f"{file} has no rows of {ROW}")
    count, frames, tracks, left, top, width, height, confidence, kind, seen = np.transpose(rows)
    if (tracks < 0).all():
        raise ServiceError(f"{file} holds detections, not tracks: all its ids are -1")
    if width.max() <= 1:
        raise ServiceError(f"{file}: boxes must be in pixels, not in shares of the frame")
    if (width > left).all() and (height > top).all() and 2 * (width - left).std() < width.std():
        raise ServiceError(f"{file} seems to give each box's corners; it needs {ROW}")
    weights = np.where(confidence < 0, 1, confidence) if confidence.any() else np.ones(len(rows))
    if (
        (count == 9).all()
        and np.isin(confidence, (0, 1)).all()
        and (kind == 1).any()
        and seen.max() <= 1
    ):
        weights = confidence * (kind == 1) * np.abs(seen)  # ground truth: class 1 is a pedestrian
    corners = np.transpose([left, top, left + width, top + height]) - 1
    first = min(frames.min(), 1)  # some trackers count from 0
    return Boxes((frames - first).astype(int), tracks.astype(int), corners, weights * (tracks >= 0))


def check_fit(boxes: Boxes, size: tuple[int, int]) -> None:
    shown = _areas(boxes.corners.clip(0, size * 2)) / _areas(boxes.corners).clip(min=1)
    if np.median(shown) < 0.5:
        raise ServiceError(
            "most boxes lie mostly outside the {}×{} frames: ".format(*size)
            + "were they tracked at another size, or in another recording?"
        )


def choose(boxes: Boxes, size: tuple[int, int], per_track: int) -> tuple[list[Choice], list[int]]:
    """The best box in each of `per_track` parts of each track, by frame; and tracks with none.

    A good box is large, sure, inside the frame and clear of other people's.
    """
    inside = boxes.corners.clip(0, size * 2)
    sides = inside[:, 2:] - inside[:, :2]
    shown = _areas(inside) / _areas(boxes.corners).clip(min=1)
    quality = boxes.weights * shown**2 * (1.01 - _covered(boxes.frames, inside))
    usable = (sides >= SMALLEST).all(axis=1) & (quality > 0)
    quality *= np.sqrt(sides[:, 1].clip(min=0))

    rows_of = defaultdict(list)
    for row in np.argsort(boxes.frames, kind="stable").tolist():
        rows_of[int(boxes.tracks[row])].extend([row] if usable[row] else [])
    choices = []
    for track, rows in rows_of.items():
        for part in np.array_split(rows, min(per_track, len(rows))) if rows else ():
            best = part[quality[part].argmax()]
            if quality[best] >= quality[rows].max() / 4:  # a poor part gives no crop
                x1, y1, x2, y2 = inside[best]
                box = math.floor(x1), math.floor(y1), math.ceil(x2), math.ceil(y2)
                choices.append(Choice(int(boxes.frames[best]), track, box))
    return sorted(choices, key=lambda c: c.frame), [t for t, rows in rows_of.items() if not rows]


def _covered(frames: NDArray[np.int64], corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """The largest share of each box that another in its frame overlaps."""
    covered, order = np.zeros(len(frames)), np.argsort(frames)
    for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
        if len(rows) > MOST_IN_A_FRAME:
            raise ServiceError(f"a frame has over {MOST_IN_A_FRAME:,} boxes, which is the limit")
        own = corners[rows]
        starts, ends = (
            np.maximum(own[:, None, :2], own[:, :2]),
            np.minimum(own[:, None, 2:], own[:, 2:]),
        )
        overlaps = (ends - starts).clip(min=0).prod(axis=2)
        np.fill_diagonal(overlaps, 0)
        covered[rows] = overlaps.max(axis=1) / _areas(own).clip(min=1)
    return covered


def _areas(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    return (corners[:, 2:] - corners[:, :2]).clip(min=0).prod(axis=1)
