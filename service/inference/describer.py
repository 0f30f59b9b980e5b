"""From pictures that are not being added to what the network says of them."""

import io
from collections.abc import Callable, Sequence
from typing import BinaryIO, TypeVar

import numpy as np

from index.descriptors import Descriptors
from model.runtime.embedder import Outputs
from model.runtime.pictures import Box
from service.domain.errors import RefusalError
from service.inference.batcher import Batcher, descriptors_of
from service.ingest.decoding import Intake

NO_DESCRIPTOR = "the model gives no finite descriptor for this picture"

Read = TypeVar("Read")


class Describer:
    def __init__(self, intake: Intake, batcher: Batcher) -> None:
        self._intake, self._batcher = intake, batcher

    def outputs(self, pictures: Sequence[tuple[BinaryIO, Box | None]], urgent: bool) -> Outputs:
        """Of all the pictures, or a refusal that names the first bad one."""
        outputs = self._batcher.embed(np.stack(_each(self._intake.pixels, pictures)), urgent)
        if not (finite := descriptors_of(outputs).finite()).all():
            raise RefusalError(f"image {finite.argmin() + 1}: {NO_DESCRIPTOR}")
        return outputs

    def describe(self, files: Sequence[BinaryIO], box: Box | None, urgent: bool) -> Descriptors:
        return descriptors_of(self.outputs([(file, box) for file in files], urgent))

    def to_keep(self, files: Sequence[BinaryIO], box: Box | None) -> list[bytes]:
        """The crops alone, as `describe_stored` takes them."""
        return _each(self._intake.to_keep, [(file, box) for file in files])

    def describe_stored(self, pictures: Sequence[bytes]) -> Descriptors:
        """A crop that the model fails on is kept, with a descriptor that matches nothing."""
        pixels = np.stack([self._intake.pixels(io.BytesIO(data), None) for data in pictures])
        described = descriptors_of(self._batcher.embed(pixels, urgent=False))
        failed = ~described.finite()
        described.vectors[failed], described.stripes[failed] = 0, 0
        return described


def _each(
    read: Callable[[BinaryIO, Box | None], Read], pictures: Sequence[tuple[BinaryIO, Box | None]]
) -> list[Read]:
    results = []
    for number, (file, box) in enumerate(pictures, start=1):
        try:
            results.append(read(file, box))
        except RefusalError as refusal:
            raise RefusalError(f"image {number}: {refusal}", refusal.status) from None
    return results
