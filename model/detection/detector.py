"""The detector: RGB frames go in, and a box and a score for each person come out."""

import ast
import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from PIL import Image

from model.detection.boxes import Detections, areas, suppress_overlaps
from model.detection.formats import STRIDES, Format, Layout, recognise
from model.detection.network import (
    CUDA_BATCHES,
    Network,
    built_for_cuda,
    input_shape,
    with_free_shape,
)
from model.errors import ModelError

Picture = Image.Image | NDArray[np.uint8]  # an array is (H, W, 3), in RGB order
Size = tuple[int, int]  # width and height in pixels

PADDING = 114  # the grey that both families are trained with
MOST_OVERLAP = 0.45
USUAL_SIDE = 640  # for an export that names no size
CPU_BATCH = 2  # a larger batch outgrows a core's cache


class Detector:
    """Finds people with a YOLOX or Ultralytics export. Any number of threads may call it at once.

    `device` is auto, cpu or cuda. `threads` is how many CPU threads one call uses. `side` replaces
    the export's own input size: a frame is scaled to about `side` × `side` pixels in all.
    """

    _format: Format
    _size: Size  # of the network's input
    cuda_warning: str | None = None  # why `auto` chose the CPU, though ONNX Runtime has CUDA

    def __init__(
        self, file: Path, device: str = "auto", threads: int = 1, side: int | None = None
    ) -> None:
        self.name = file.name
        self.digest = hashlib.sha256(file.read_bytes()).hexdigest()
        try:
            model = onnx.load(file, format="protobuf")
            self._inspect(model, threads)
        except Exception as error:  # the errors of ONNX and ONNX Runtime share no base class
            raise ModelError(
                f"{file} is not a person detector in YOLOX's or Ultralytics' ONNX format: {error}"
            ) from None
        if self._format.layout is Layout.yolox:
            model = self._freed(model, threads)
        if side and not self._any_size:
            raise ModelError(f"{file} takes one input size only; export it at the size you want")
        self._size = (side, side) if side else self._size
        self.device = "cpu" if device == "cpu" else self._try_cuda(model, device == "cuda")
        self.batch_size = self._fixed_batch or (
            CPU_BATCH if self.device == "cpu" else CUDA_BATCHES[-1]
        )

    def __str__(self) -> str:
        return f"{self.name} ({self._format.layout}) on {self.device}"

    def detect(self, frames: Sequence[Picture], min_score: float = 0.4) -> list[Detections]:
        """Returns each frame's people, best first, with boxes inside it and in its own pixels."""
        sizes = [_size_of(frame) for frame in frames]
        alike = defaultdict(list)
        for number, size in enumerate(sizes):
            alike[self._input_size(size)].append(number)
        found = {}
        for input_size, numbers in alike.items():
            for batch in batched(numbers, self.batch_size, strict=False):
                outputs = self._run(self._network, [frames[n] for n in batch], input_size)
                for number, output in zip(batch, outputs, strict=True):
                    people = self._format.people(output, input_size, min_score)
                    found[number] = self._in_frame(people, sizes[number])
        return [found[number] for number in range(len(frames))]

    def scaled_size(self, size: Size) -> Size:
        """Returns the size at which the network sees a frame. One of that size is used as it is."""
        width, height = self._size
        if self._any_size:
            # The frame keeps its shape and gets the export's number of pixels, so few are padding.
            longer = math.sqrt(width * height * min(max(size) / min(size), 8))
            width = height = STRIDES[-1] * max(1, round(longer / STRIDES[-1]))
        scale = min(width / size[0], height / size[1])
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def _input_size(self, size: Size) -> Size:
        if not self._any_size:
            return self._size
        width, height = (STRIDES[-1] * math.ceil(n / STRIDES[-1]) for n in self.scaled_size(size))
        return width, height

    def _run(self, network: Network, frames: Sequence[Picture], size: Size) -> NDArray[np.float32]:
        pixels = np.full((len(frames), size[1], size[0], 3), PADDING, np.uint8)
        for canvas, frame in zip(pixels, frames, strict=True):
            width, height = scaled = self.scaled_size(_size_of(frame))
            if isinstance(frame, Image.Image) or _size_of(frame) != scaled:
                image = frame if isinstance(frame, Image.Image) else Image.fromarray(frame)
                frame = image.convert("RGB").resize(scaled, Image.Resampling.BILINEAR)
            canvas[:height, :width] = np.asarray(frame)
        return network.run(self._format.network_input(pixels), self._fixed_batch)

    def _in_frame(self, found: Detections, size: Size) -> Detections:
        boxes = (found.boxes * np.tile(np.divide(size, self.scaled_size(size)), 2)).clip(
            0, size * 2
        )
        real = areas(boxes) > 0
        return suppress_overlaps(Detections(boxes[real], found.scores[real]), MOST_OVERLAP)

    def _inspect(self, model: onnx.ModelProto, threads: int) -> None:
        """Learns the input's size and the output's format, from one run on the CPU."""
        shape = input_shape(model)
        if len(shape) != 4 or shape[1] not in (3, None):
            raise ModelError("its input is not a batch of the shape (B, 3, height, width)")
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        trained = ast.literal_eval(metadata.get("imgsz", f"[{USUAL_SIDE}, {USUAL_SIDE}]"))
        self._fixed_batch, _, height, width = shape
        self._any_size = not (height or width)
        self._size = width or trained[1], height or trained[0]
        self._network = Network(model, "cpu", threads)
        blank = np.zeros((1, 3, self._size[1], self._size[0]), np.float32)
        output = self._network.run(blank, self._fixed_batch)
        self._format = recognise(output, self._size, metadata)
        self._format.people(output[0], self._size, 0.5)  # fails if the person's class has no score

    def _freed(self, model: onnx.ModelProto, threads: int) -> onnx.ModelProto:
        """Switches to a graph that takes any shape, if that graph runs as the original does."""
        with suppress(Exception):  # an unusual export keeps its own shape
            free = with_free_shape(model)
            network = Network(free, "cpu", threads)
            output = network.run(np.zeros((2, 3, 64, 96), np.float32), None)
            if len(output) == 2 and recognise(output, (96, 64), {}).layout is Layout.yolox:
                self._network, self._any_size, self._fixed_batch = network, True, None
                return free
        return model

    def _try_cuda(self, model: onnx.ModelProto, required: bool) -> str:
        try:
            network = Network(model, "cuda", 1)
            self._run(network, [Image.new("RGB", self._size)], self._input_size(self._size))
        except Exception as error:  # its errors share no base class
            fault = f"the detector can't run on CUDA: {error}"
            if required:
                raise ModelError(fault) from None
            self.cuda_warning = f"Detecting on the CPU, as {fault}" if built_for_cuda() else None
            return "cpu"
        self._network = network
        return "cuda"


def _size_of(frame: Picture) -> Size:
    return frame.size if isinstance(frame, Image.Image) else (frame.shape[1], frame.shape[0])
