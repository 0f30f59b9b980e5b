"""A folder of crops, sent in batches."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from model.datasets.folders import JUNK, PUBLISHED_NAME, labels_in_name
from service import limits
from service.client import Client
from service.records import Outcome

BATCH_FILES = 64
BATCH_BYTES = 16 * limits.MIB
FILE_BYTES = limits.BODY_BYTES - limits.MIB  # leaves room for the rest of the request
IN_FLIGHT = 2  # the server decodes and stores one batch while it embeds the other


@dataclass(frozen=True)
class FolderSource:
    root: Path
    fields: dict[str, str]  # for every crop; these win over what names say
    subfolders: str | None = None  # the field that a crop's top subfolder gives

    def send(self, client: Client, paths: Sequence[Path]) -> Iterator[tuple[Path, Outcome]]:
        """Each path with what became of it, in order."""
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            pending: deque[Future[dict[Path, Outcome]]] = deque()
            for batch in _batches(paths):
                if len(pending) == IN_FLIGHT:
                    yield from pending.popleft().result().items()
                pending.append(pool.submit(self._send_batch, client, batch))
            for future in pending:
                yield from future.result().items()

    def describe(self, path: Path) -> dict[str, Any]:
        relative = Path(os.fsencode(path.relative_to(self.root)).decode(errors="replace"))
        item: dict[str, Any] = {
            "timestamp": datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(),
            "metadata": {"file": relative.as_posix()},
        }
        if PUBLISHED_NAME.match(path.name) and (labels := labels_in_name(path)):
            person, item["camera_id"] = labels
            item["label"] = None if person in (JUNK, "0000") else person
        if self.subfolders and len(relative.parts) > 1:
            item[self.subfolders] = relative.parts[0]
        return item | self.fields

    def _send_batch(self, client: Client, paths: list[Path]) -> dict[Path, Outcome]:
        outcomes, pictures, items = {}, {}, []
        for path in paths:
            try:
                if path.stat().st_size > FILE_BYTES:
                    raise OSError(f"the file is over the limit of {FILE_BYTES // limits.MIB} MiB")
                item, pictures[path] = self.describe(path), path.read_bytes()
                items.append(item)
            except OSError as error:
                outcomes[path] = Outcome(id=None, status="rejected", error=str(error))
        if items:
            outcomes |= zip(pictures, client.add(list(pictures.values()), items), strict=True)
        return {path: outcomes[path] for path in paths}


def _batches(paths: Sequence[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    total = 0
    for path in paths:
        size = path.stat().st_size if path.exists() else 0
        if batch and (len(batch) == BATCH_FILES or total + size > BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(path)
        total += size
    if batch:
        yield batch
