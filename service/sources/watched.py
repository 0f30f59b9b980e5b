"""A folder that cameras keep filling. It is scanned, as file events don't cross network mounts."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from model.datasets.samples import files_under
from model.runtime.pictures import PictureError, decode
from service.client.http import Client
from service.sources.folder import FolderSource
from service.sources.ledger import Ledger
from service.sources.sending import Crop, IngestResult, batches, send_batch

PAUSE = 1.0  # seconds between scans, or four times a scan's length if that is more
STALLED = 300  # seconds after which a file that still isn't whole is reported
FORGET = 7 * 86400  # seconds; sooner, and a mount that comes back would all be sent again
UPLOADS = {".part", ".partial", ".filepart", ".tmp", ".crdownload"}


class WatchedFolder:
    """A file is known by its path, size and time, so one that changes is looked at again.

    A rejected file stays out of the ledger, so that a run with better options tries it again.
    """

    def __init__(self, source: FolderSource, ledger: Ledger) -> None:
        self._source, self._ledger = source, ledger
        self._first_seen: dict[str, float] = {}
        self._rejected: set[str] = set()

    def follow(self, client: Client) -> Iterator[IngestResult | None]:
        """None marks a moment with nothing in flight."""
        while True:
            start = time.monotonic()
            files = self._scan()
            pause = max(PAUSE, 4 * (time.monotonic() - start))
            yield from self._send_settled(client, files)
            yield None
            time.sleep(pause)

    def _scan(self) -> dict[str, Path]:
        files = {}
        for path in files_under(self._source.root, changing=True):
            if path.suffix.lower() not in UPLOADS:
                with suppress(FileNotFoundError):
                    status, relative = path.stat(), path.relative_to(self._source.root)
                    files[f"{status.st_size} {status.st_mtime_ns} {relative}"] = path
        return files

    def _send_settled(self, client: Client, files: dict[str, Path]) -> Iterator[IngestResult]:
        now, ledger, before = time.time(), self._ledger, self._first_seen
        self._rejected &= files.keys()
        new = (key for key in files if key not in ledger.entries and key not in self._rejected)
        self._first_seen = {key: before.get(key, now) for key in new}
        keys: list[str] = []

        def offers() -> Iterator[Crop | IngestResult]:
            for key, since in self._first_seen.items():
                if key in before and files[key].exists():
                    offer = self._source.offer(files[key])
                    if _is_settled(offer) or now > since + STALLED:
                        keys.append(key)
                        yield offer

        for batch in batches(offers()):
            results = dict(zip(keys, send_batch(client, batch), strict=False))
            del keys[: len(batch)]
            self._rejected |= {key for key, each in results.items() if each.status == "rejected"}
            ledger.write({key: now for key in results if key not in self._rejected})
            yield from results.values()
        old = [key for key, noted in ledger.entries.items() if noted < now - FORGET]
        ledger.write({key: now for key in old if key in files})
        ledger.strike(key for key in old if key not in files and files)


def _is_settled(offer: Crop | IngestResult) -> bool:
    """An upload may stall, or its file be given its full size, or its rights, ahead of its data."""
    if isinstance(offer, IngestResult):
        return "[Errno" not in (offer.error or "")
    try:
        decode(offer.picture)
    except PictureError:
        return False
    return True
