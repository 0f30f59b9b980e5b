"""Crops that the server has not taken yet, in a SQLite file of bounded size."""

import json
import sqlite3
import threading
from collections.abc import Iterable
from pathlib import Path

from service.sources.sending import BATCH_BYTES, Crop

SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS crops (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, item TEXT, picture BLOB
);
"""
BYTES_USED = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class DiskQueue:
    """Outlasts a restart. Threads and processes may share it. When full, it drops the oldest."""

    def __init__(self, file: Path, most_bytes: int) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._database = sqlite3.connect(file, timeout=30, check_same_thread=False)
        self._database.executescript(SCHEMA)

    def __len__(self) -> int:
        with self._lock:
            return int(self._database.execute("SELECT count(*) FROM crops").fetchone()[0])

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def put(self, crops: Iterable[Crop]) -> int:
        """Returns how many older crops were dropped to make room."""
        rows = [(crop.name, json.dumps(crop.item), crop.picture) for crop in crops]
        dropped, oldest = 0, "DELETE FROM crops WHERE id = (SELECT min(id) FROM crops)"
        with self._lock, self._database as database:
            database.executemany("INSERT INTO crops VALUES (NULL, ?, ?, ?)", rows)
            while database.execute(BYTES_USED).fetchone()[0] > self._most_bytes:
                if not database.execute(oldest).rowcount:
                    break
                dropped += 1
        return dropped

    def newest(self, count: int) -> dict[int, Crop]:
        """Returns crops by their keys, so that after an outage the present is searchable first."""
        query = "SELECT id, name, item, picture FROM crops ORDER BY id DESC LIMIT ?"
        with self._lock:
            rows = self._database.execute(query, [count]).fetchall()
        while len(rows) > 1 and sum(len(row[3]) for row in rows) > BATCH_BYTES:
            rows.pop()
        return {key: Crop(name, data, json.loads(item)) for key, name, item, data in rows[::-1]}

    def remove(self, keys: Iterable[int]) -> None:
        with self._lock, self._database as database:
            database.executemany("DELETE FROM crops WHERE id = ?", [(key,) for key in keys])
