"""What every source does: send crops in batches, and say what became of each."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from service.client.http import Client
from service.domain import limits

BATCH_FILES = 64
BATCH_BYTES = 16 * limits.MIB
FILE_BYTES = limits.BODY_BYTES - 2 * limits.MIB  # leaves room for the rest of the request
IN_FLIGHT = 2  # the server decodes and stores one batch while it embeds the other


@dataclass(frozen=True)
class Crop:
    name: str  # where it came from, for messages
    picture: bytes
    item: dict[str, Any]  # its fields, as in `items`


@dataclass(frozen=True)
class IngestResult:
    name: str
    status: Literal["created", "duplicate", "updated", "rejected", "skipped"]
    error: str | None = None  # why it was rejected or skipped
    id: str | None = None
    differs: tuple[str, ...] = ()  # the fields in which a duplicate differs from its record


def read_picture(path: Path) -> bytes:
    if path.stat().st_size > FILE_BYTES:
        raise OSError(f"the file is over the limit of {FILE_BYTES // limits.MIB} MiB")
    return path.read_bytes()


def send(
    client: Client, offers: Iterable[Crop | IngestResult], update: bool = False
) -> Iterator[IngestResult]:
    """One result for each offer, in order. Those that are results already pass through."""
    pool, pending = ThreadPoolExecutor(IN_FLIGHT), deque[Future[list[IngestResult]]]()
    try:
        for batch in batches(offers):
            if len(pending) == IN_FLIGHT:
                yield from pending.popleft().result()
            pending.append(pool.submit(send_batch, client, batch, update))
        for future in pending:
            yield from future.result()
    finally:
        pool.shutdown(wait=False)  # closing the client ends a batch that is waiting for the server


def send_batch(
    client: Client, offers: list[Crop | IngestResult], update: bool = False
) -> list[IngestResult]:
    crops = [offer for offer in offers if isinstance(offer, Crop)]
    outcomes = (
        client.add([c.picture for c in crops], [c.item for c in crops], update) if crops else []
    )
    sent = (
        IngestResult(c.name, o.status, o.error, o.id, tuple(o.differs))
        for c, o in zip(crops, outcomes, strict=True)
    )
    return [next(sent) if isinstance(offer, Crop) else offer for offer in offers]


def batches(offers: Iterable[Crop | IngestResult]) -> Iterator[list[Crop | IngestResult]]:
    batch: list[Crop | IngestResult] = []
    total = 0
    for offer in offers:
        size = len(offer.picture) if isinstance(offer, Crop) else 0
        if batch and (len(batch) == BATCH_FILES or total + size > BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(offer)
        total += size
    if batch:
        yield batch
