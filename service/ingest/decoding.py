"""From an uploaded file to the network's input, and to what is stored of it."""

import hashlib
import io
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import BinaryIO, NamedTuple

from PIL import Image

from model.runtime.cores import usable_cores
from model.runtime.model_file import Manifest
from model.runtime.pictures import Box, PictureError, PictureTooLargeError, decode
from model.runtime.resizing import Pixels, to_pixels
from service.domain.crops import Record
from service.domain.errors import RefusalError
from service.domain.fields import Sighting
from service.operations import metrics
from service.store.store import NewCrop, StoredImage

JPEG_END = b"\xff\xd9"


@dataclass(frozen=True)
class Upload:
    file: BinaryIO
    sighting: Sighting


class Ready(NamedTuple):
    crop: NewCrop
    pixels: Pixels


class Intake:
    def __init__(self, manifest: Manifest) -> None:
        self._input = manifest.height, manifest.width, manifest.resize
        # Both are bounded, as a whole frame can take 160 MB. A query never waits behind ingest.
        self._pool = ThreadPoolExecutor(usable_cores(), thread_name_prefix="decode")
        self._decoders = threading.Semaphore(usable_cores())

    def pixels(self, file: BinaryIO, box: Box | None) -> Pixels:
        with self._decoders:
            return to_pixels(_decode(file.read(), box), *self._input)

    def to_keep(self, file: BinaryIO, box: Box | None) -> bytes:
        with self._decoders:
            return _to_store(_decode(data := file.read(), box), data).data

    def prepare(self, uploads: Sequence[Upload | RefusalError]) -> Iterator[Ready | RefusalError]:
        """In order, while those further on are still being decoded."""
        return self._pool.map(self._prepare, uploads)

    def _prepare(self, upload: Upload | RefusalError) -> Ready | RefusalError:
        if isinstance(upload, RefusalError):
            return upload
        sighting = upload.sighting
        record = Record(
            id=sighting.id or uuid.uuid4().hex,
            camera_id=sighting.camera_id,
            timestamp=sighting.timestamp or datetime.now(UTC),
            track_id=sighting.track_id,
            label=sighting.label,
            metadata=sighting.metadata or {},
        )
        data = upload.file.read()
        try:
            crop = _decode(data, sighting.box)
        except RefusalError as refusal:
            # A copy, as the original's traceback keeps the decoded frame in memory.
            return RefusalError(str(refusal), refusal.status)
        digest = hashlib.sha256(b"%d %d " % crop.size + crop.tobytes()).digest()
        return Ready(NewCrop(record, digest, _to_store(crop, data)), to_pixels(crop, *self._input))


def _decode(data: bytes, box: Box | None) -> Image.Image:
    try:
        with metrics.STAGE_SECONDS.labels("decode").time():
            return decode(data, box)
    except PictureTooLargeError as error:
        raise RefusalError(str(error), HTTPStatus.REQUEST_ENTITY_TOO_LARGE) from None
    except PictureError as error:
        raise RefusalError(str(error)) from None


def _to_store(crop: Image.Image, data: bytes) -> StoredImage:
    """Exactly the pixels that were embedded, and nothing else of the upload, such as its EXIF."""
    if _is_bare_jpeg_of(crop, data):
        return StoredImage("image/jpeg", data)
    crop.info.clear()
    png = io.BytesIO()
    crop.save(png, "PNG", compress_level=1)
    return StoredImage("image/png", png.getvalue())


def _is_bare_jpeg_of(crop: Image.Image, data: bytes) -> bool:
    if crop.format != "JPEG" or data.find(JPEG_END) != len(data) - len(JPEG_END):
        return False  # only an image that was not cut, scaled or converted still has its format
    segments = crop.applist  # type: ignore[attr-defined]
    return all(name == "APP0" and len(content) == 14 for name, content in segments)  # JFIF's own
