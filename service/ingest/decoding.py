"""Checking and decoding the pictures that are to be added."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NamedTuple

from model.datasets.holdout import pixel_digest
from model.runtime.cores import usable_cores
from model.runtime.resizing import Pixels
from service.domain.crops import NewCrop
from service.domain.errors import RefusalError
from service.domain.fields import Sighting
from service.domain.times import from_microseconds, microseconds_now, to_microseconds
from service.inference.describer import Describer, read_whole
from service.inference.pictures import cut_crop, to_store
from service.operations import metrics


@dataclass(frozen=True)
class Upload:
    file: BinaryIO
    sighting: Sighting


class Decoded(NamedTuple):
    crop: NewCrop
    pixels: Pixels


class Decoder:
    """It has threads of its own, so that a query never waits behind ingest."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(usable_cores(), thread_name_prefix="decode")

    def close(self) -> None:
        self._pool.shutdown()

    def decode(
        self, uploads: Sequence[Upload | RefusalError], describer: Describer, oldest: int
    ) -> Iterator[Decoded | RefusalError]:
        """In order, while those further on are still being decoded."""
        return self._pool.map(partial(_decode, describer, oldest), uploads)


def _decode(
    describer: Describer, oldest: int, upload: Upload | RefusalError
) -> Decoded | RefusalError:
    if isinstance(upload, RefusalError):
        return upload
    sighting = upload.sighting
    time = to_microseconds(sighting.timestamp) if sighting.timestamp else microseconds_now()
    if time < oldest:
        kept = from_microseconds(oldest).isoformat(timespec="seconds")
        return RefusalError(f"timestamp: it is past retention, which keeps crops since {kept}")
    data = read_whole(upload.file)
    try:
        with metrics.STAGE_SECONDS.labels("decode").time():
            picture, box = cut_crop(data, sighting.box)
    except RefusalError as refusal:
        return refusal.about()
    crop = NewCrop(
        id=sighting.id or uuid.uuid4().hex,
        digest=pixel_digest(picture),
        image=to_store(picture, data),
        time=time,
        time_stated=sighting.timestamp is not None and not sighting.timestamp_inferred,
        camera_id=sighting.camera_id,
        track_id=sighting.track_id,
        label=sighting.label,
        box=list(sighting.frame_box) if sighting.frame_box else box,
        metadata=sighting.metadata,
    )
    return Decoded(crop, describer.pixels(picture))
