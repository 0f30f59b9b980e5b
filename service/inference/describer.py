"""From pictures to what one model says of them."""

import threading
from collections.abc import Callable, Sequence
from typing import BinaryIO

import numpy as np
from PIL import Image

from index.descriptors import Descriptors
from model.runtime.cores import usable_cores
from model.runtime.embedder import Embedder, Outputs
from model.runtime.flatness import are_flat
from model.runtime.pictures import Box
from model.runtime.resizing import Pixels, to_pixels
from service.domain.errors import RefusalError
from service.inference.batcher import Batcher
from service.inference.pictures import cut_crop, to_store

NO_DESCRIPTOR = "the model gives no finite descriptor for this picture"
WHOLE_FRAME = "it is wider than it is tall, as a whole frame is; give the person's box"

Shown = tuple[bytes, Box | None]  # a picture file, and the box to cut from it


class Describer:
    def __init__(self, embedder: Embedder) -> None:
        self.batcher, self._manifest = Batcher(embedder), embedder.manifest
        self._decoders = threading.Semaphore(usable_cores())  # a whole frame can take 160 MB

    def pixels(self, crop: Image.Image) -> Pixels:
        manifest = self._manifest
        return to_pixels(crop, manifest.height, manifest.width, manifest.resize)

    def outputs(self, pictures: Sequence[Shown], urgent: bool) -> tuple[Outputs, Descriptors]:
        """The network's outputs and the descriptors. A refusal names the first bad picture."""
        pixels = np.stack(self._each(pictures, lambda crop, _: self.pixels(crop)))
        outputs = self.batcher.embed(pixels, urgent)
        if not (finite := (described := descriptors_of(outputs, pixels)).finite()).all():
            raise RefusalError(f"image {finite.argmin() + 1}: {NO_DESCRIPTOR}")
        return outputs, described

    def describe(self, pictures: Sequence[Shown], urgent: bool) -> Descriptors:
        return self.outputs(pictures, urgent)[1]

    def to_keep(self, pictures: Sequence[Shown], refuse_frames: bool = False) -> list[bytes]:
        """The crops alone, as they would be stored."""

        def kept(crop: Image.Image, picture: Shown) -> bytes:
            data, box = picture
            if refuse_frames and box is None and crop.width > crop.height:
                raise RefusalError(WHOLE_FRAME)
            return to_store(crop, data).data

        return self._each(pictures, kept)

    def describe_stored(self, pictures: Sequence[bytes]) -> tuple[Descriptors, list[int]]:
        """Also gives the places of damaged pictures, whose descriptors match nothing."""
        shape = len(pictures), self._manifest.height, self._manifest.width, 3
        pixels, damaged = np.zeros(shape, np.uint8), []
        for place, data in enumerate(pictures):
            try:
                pixels[place] = self.pixels(cut_crop(data, None)[0])
            except RefusalError:
                damaged.append(place)
        described = descriptors_of(self.batcher.embed(pixels, urgent=False), pixels)
        failed = ~described.finite()
        described.vectors[failed], described.stripes[failed] = 0, 0
        return described, damaged

    def _each[Read](
        self, pictures: Sequence[Shown], read: Callable[[Image.Image, Shown], Read]
    ) -> list[Read]:
        results = []
        for number, picture in enumerate(pictures, start=1):
            try:
                with self._decoders:
                    results.append(read(cut_crop(*picture)[0], picture))
            except RefusalError as refusal:
                raise refusal.about(f"image {number}") from None
        return results


def descriptors_of(outputs: Outputs, pixels: Pixels) -> Descriptors:
    """A flat picture shows nobody, so it gets zeros, which match nothing."""
    shown = ~are_flat(pixels)[:, None]
    return Descriptors(outputs.vectors * shown, outputs.stripes * shown[..., None])


def shown(files: Sequence[BinaryIO], box: Box | None) -> list[Shown]:
    return [(read_whole(file), box) for file in files]


def read_whole(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()
