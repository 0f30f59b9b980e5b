"""What a source that keeps running has sent, so that a restart brings back no deleted crop."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path


class Ledger:
    """Numbers by name, in a SQLite file that is named after the source and the server."""

    def __init__(self, folder: Path, *identity: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
        self._file = sqlite3.connect(folder / f"source-{name}.sqlite")
        self._file.execute("CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, value REAL)")
        rows = self._file.execute("SELECT name, value FROM entries")
        self.entries: dict[str, float] = {os.fsdecode(name): value for name, value in rows}

    def close(self) -> None:
        self._file.close()

    def write(self, entries: dict[str, float]) -> None:
        with self._file:
            rows = ((os.fsencode(name), value) for name, value in entries.items())
            self._file.executemany("REPLACE INTO entries VALUES (?, ?)", rows)
        self.entries |= entries

    def strike(self, names: Iterable[str]) -> None:
        with self._file:
            for name in list(names):
                self._file.execute("DELETE FROM entries WHERE name = ?", [os.fsencode(name)])
                del self.entries[name]
