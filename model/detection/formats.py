"""What the exports of YOLOX and of Ultralytics take as input, and how to read their output."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from model.detection.boxes import Detections
from model.errors import ModelError

STRIDES = (8, 16, 32)
PERSON_NAMES = frozenset({"person", "pedestrian", "people", "human"})


class Layout(StrEnum):
    """The output for one frame, with N cells in the grids and C classes."""

    yolox = "YOLOX"  # (N, 5 + C): offset in the cell, log size, objectness, classes
    yolox_decoded = "YOLOX, decoded"  # (N, 5 + C): centre, size, objectness, classes
    yolov5 = "YOLOv5"  # (3N, 5 + C): the same, with three anchors in each cell
    ultralytics = "Ultralytics"  # (4 + C, N): centre, size, classes
    end_to_end = "Ultralytics, end to end"  # (boxes, 6): corners, score, class


@dataclass(frozen=True)
class Format:
    layout: Layout
    person: int  # the number of that class

    def network_input(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Turns (B, H, W, 3) RGB into (B, 3, H, W): BGR to 255 for YOLOX, else RGB to 1."""
        planes = pixels.transpose(0, 3, 1, 2)
        if self.layout in (Layout.yolox, Layout.yolox_decoded):
            return planes[:, ::-1].astype(np.float32, order="C")
        return planes.astype(np.float32, order="C") / np.float32(255)

    def people(
        self, output: NDArray[np.float32], size: tuple[int, int], min_score: float
    ) -> Detections:
        """Reads one frame's output. `size` is the input's width and height, as are the boxes."""
        rows = output.T if self.layout is Layout.ultralytics else output
        if self.layout is Layout.end_to_end:
            scores = np.where(rows[:, 5] == self.person, rows[:, 4], -1)
        elif self.layout is Layout.ultralytics:
            scores = rows[:, 4 + self.person]
        else:
            scores = rows[:, 4] * rows[:, 5 + self.person]
        kept = np.flatnonzero(scores >= min_score)
        boxes = rows[kept, :4].astype(np.float64)
        if self.layout is not Layout.end_to_end:
            centres, sides = boxes[:, :2], boxes[:, 2:]
            if self.layout is Layout.yolox:
                cells = _cells(*size)[kept]
                centres = (centres + cells[:, :2]) * cells[:, 2:]
                sides = np.exp(sides.clip(max=20)) * cells[:, 2:]
            boxes = np.hstack([centres - sides / 2, centres + sides / 2])
        return Detections(boxes, scores[kept].astype(np.float64))


def recognise(
    output: NDArray[np.float32], size: tuple[int, int], metadata: Mapping[str, str]
) -> Format:
    """Tells the format from the output for a batch of blank frames, and the file's metadata."""
    if (task := metadata.get("task", "detect")) not in ("detect", "segment", "pose"):
        raise ModelError(f"its task is {task}, which gives no upright boxes")
    cells = len(_cells(*size))
    rows, columns = output.shape[1:] if output.ndim == 3 else (0, 0)
    if rows == cells and columns >= 6:
        # Decoded centres span the frame, while offsets stay near their own cells.
        decoded = np.median(output[0, :, 0]) > size[0] / 4
        layout = Layout.yolox_decoded if decoded else Layout.yolox
    elif rows == 3 * cells and columns >= 6:
        layout = Layout.yolov5
    elif columns == 6 or (columns > 6 and "task" in metadata and columns < cells):
        layout = Layout.end_to_end
    elif columns >= cells and 5 <= rows < columns:
        layout = Layout.ultralytics
    else:
        raise ModelError(f"its output has the shape {output.shape}")
    return Format(layout, _person_class(metadata))


def _person_class(metadata: Mapping[str, str]) -> int:
    """Ultralytics writes the classes' names. A file with none has COCO's order, person first."""
    names = ast.literal_eval(metadata.get("names", "{0: 'person'}"))
    for number, name in names.items() if isinstance(names, dict) else enumerate(names):
        if str(name).lower() in PERSON_NAMES:
            return int(number)
    raise ModelError(f"none of its classes is named {', '.join(sorted(PERSON_NAMES))}")


@lru_cache(maxsize=32)
def _cells(width: int, height: int) -> NDArray[np.int64]:
    """Returns the column, row and stride of each cell of the three grids, in the output's order."""
    grids = []
    for stride in STRIDES:
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        grids.append(np.column_stack([columns, rows, np.full_like(rows, stride)]))
    return np.concatenate(grids)
