"""Search in a Milvus collection, which servers share and which outlasts them.

Cameras are stored as 63-bit digests, so a filter holds only numbers and no user's text.
milvus-lite has no filter templates to bind them with.

No search waits for the latest writes: see `index.engines.layered`.
"""

import hashlib
import json
import logging
import math
import secrets
import time
from collections.abc import Iterable
from itertools import islice
from typing import Any, Self

import grpc
import numpy as np
from pymilvus import DataType, MilvusClient, MilvusException

from index.descriptors import Floats, Keys
from index.engines.protocol import (
    LEADERS,
    ROUND_ROWS,
    Bookmark,
    Entries,
    Filter,
    Grouping,
    IndexDownError,
)

TIMEOUT = 10  # seconds
CHANNEL = {
    "grpc.max_reconnect_backoff_ms": 2000,  # or it grows to two minutes
    "grpc.keepalive_permit_without_calls": 0,  # milvus-lite hangs up on a client that pings idly
}
MIN_BREADTH, MAX_BREADTH = 200, 32_768
FEW_ROWS = 1000
BOOKMARK = -1  # the key of the row that holds it, so that it is lost if and when the data is
CROPS = "key >= 0"
COUNT_SECONDS = 60  # for which a count of all rows is kept
SHOWN_SECONDS = 15  # A write that a read lacks after this long is lost; Milvus allows itself 5.
NUMBERS = ("camera", "track", "time")

logging.getLogger("pymilvus").setLevel(logging.CRITICAL)  # it logs a traceback for all it raises


class MilvusIndex:
    engine = "milvus"

    def __init__(
        self, size: int, url: str, token: str = "", family: str = "passerby", name: str = "crops"
    ) -> None:
        self._size, self._url, self._token, self._family = size, url, token, family
        self.collection = f"{family}_{name}"
        self._client: MilvusClient | None = None
        self.shown: Bookmark | None = None
        self._epoch = 0  # tells this collection from an earlier one of its name
        self._unshown: list[tuple[float, Bookmark]] = []  # our own latest marks, with their times
        self._total, self._counted_at = 0, -math.inf

    def named(self, family: str, name: str) -> Self:
        return type(self)(self._size, self._url, self._token, family, name)

    def start(self, bookmark: Bookmark) -> None:
        schema = MilvusClient.create_schema().add_field("key", DataType.INT64, is_primary=True)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=self._size)
        for name in NUMBERS:
            schema.add_field(name, DataType.INT64)
        indexes = MilvusClient.prepare_index_params()
        indexes.add_index("vector", index_type="AUTOINDEX", metric_type="IP")
        if self._call("has_collection"):
            self._call("drop_collection")
        self._call(
            "create_collection", schema=schema, index_params=indexes, consistency_level="Bounded"
        )
        self._epoch, self._unshown = secrets.randbits(62), []
        self.mark(bookmark)

    def bookmark(self, wait: bool = False) -> Bookmark | None:
        row = (not wait and self._bookmark_row("Bounded")) or self._bookmark_row("Strong")
        if not row:
            self.shown = None
            return None
        self.shown = shown = Bookmark(row["time"], None if row["track"] < 0 else row["track"])
        ahead = [(at, mark) for at, mark in self._unshown if _order(mark) > _order(shown)]
        lost = ahead and ahead[0][0] < time.monotonic() - SHOWN_SECONDS
        self._unshown = [] if lost or row["camera"] != self._epoch else ahead
        self._epoch = row["camera"]
        return self._unshown[-1][1] if self._unshown else shown

    def mark(self, bookmark: Bookmark) -> None:
        filled = -1 if bookmark.filled_to is None else bookmark.filled_to
        numbers = {"camera": self._epoch, "track": filled, "time": bookmark.position}
        vector = np.eye(1, self._size, dtype=np.float32)[0]
        self._call("upsert", data=[{"key": BOOKMARK, "vector": vector} | numbers])
        self._unshown.append((time.monotonic(), bookmark))

    def drop_siblings(self, kept: list[Any]) -> None:
        spared = {self.collection, *(index.collection for index in kept)}
        for other in self._ask("list_collections"):
            if other.startswith(f"{self._family}_") and other not in spared:
                self._ask("drop_collection", collection_name=other)

    def add(self, entries: Entries) -> None:
        keys, tracks, times = (c.tolist() for c in (entries.keys, entries.tracks, entries.times))
        vectors, cameras = entries.vectors.astype(np.float32), map(_number, entries.cameras)
        rows = [
            dict(zip(("key", "vector", *NUMBERS), row, strict=True))
            for row in zip(keys, vectors, cameras, tracks, times, strict=True)
        ]
        if rows:
            self._call("upsert", data=rows)

    def remove(self, keys: Keys) -> None:
        if crops := keys[keys >= 0].tolist():
            self._call("delete", ids=crops)

    def nearest(self, vector: Floats, count: int, where: Filter) -> Keys:
        return _keys(self._search(vector, count, _expression(where)))

    def neighbourhood(self, vector: Floats, count: int, where: Filter) -> tuple[Keys, Floats]:
        hits = self._search(vector, count, _expression(where), "vector")
        return _keys(hits), self._vectors(hits)

    def leaders(self, vector: Floats, count: int, where: Filter, by: Grouping) -> Keys:
        """Each round searches among the groups that are still unseen."""
        found: dict[int, list[Any]] = {}
        asked = max(ROUND_ROWS, count)
        while len(found) < count:
            unseen = _expression(where) + (f" and {by} not in {list(found)}" if found else "")
            hits = self._search(vector, asked, unseen, by)
            for hit in hits:
                found.setdefault(hit[by], []).append(hit)
            if len(hits) < asked:
                break
        return _keys(hit for hits in islice(found.values(), count) for hit in hits[:LEADERS])

    def _bookmark_row(self, consistency: str) -> Any:
        asked = {"ids": [BOOKMARK], "output_fields": [*NUMBERS], "consistency_level": consistency}
        try:
            rows = self._call("get", **asked)
        except IndexDownError:
            if not self._call("has_collection") or not self._call("list_indexes"):
                return None
            self._call("load_collection")  # as after a restart
            rows = self._call("get", **asked)
        return rows[0] if rows else None

    def _search(self, vector: Floats, count: int, expression: str, *fields: str) -> list[Any]:
        """A graph index sees only so many rows, and a filter thins those out.

        So the search is as much broader as the filter is narrow, and few rows are all scored.
        """
        breadth = max(2 * count, MIN_BREADTH)
        if expression != CROPS:
            if (passing := self._count_of(expression)) <= FEW_ROWS:
                wanted = list({"vector", *fields})
                rows = self._call("query", filter=expression, output_fields=wanted)
                best = np.argsort(-self._vectors(rows) @ vector)[:count]
                return [rows[place] for place in best.tolist()]
            if time.monotonic() > self._counted_at + COUNT_SECONDS:
                self._total, self._counted_at = self._count_of(CROPS), time.monotonic()
            breadth = min(breadth * max(self._total, passing) // passing, MAX_BREADTH)
        (hits,) = self._call(
            "search",
            data=[vector.astype(np.float32)],
            filter=expression,
            limit=count,
            search_params={"params": {"ef": breadth}},
            output_fields=["key", *fields],
        )
        return [hit["entity"] for hit in hits]

    def _count_of(self, expression: str) -> int:
        (found,) = self._call("query", filter=expression, output_fields=["count(*)"])
        return found["count(*)"]

    def _vectors(self, rows: Iterable[Any]) -> Floats:
        return np.array([row["vector"] for row in rows], np.float32).reshape(-1, self._size)

    def _call(self, method: str, **arguments: Any) -> Any:
        return self._ask(method, collection_name=self.collection, **arguments)

    def _ask(self, method: str, **arguments: Any) -> Any:
        try:
            if self._client is None:
                self._client = MilvusClient(
                    self._url, token=self._token, timeout=TIMEOUT, grpc_options=CHANNEL
                )
            return getattr(self._client, method)(**arguments, timeout=TIMEOUT)
        except (MilvusException, grpc.RpcError) as error:
            cause = getattr(error, "message", None) or type(error).__name__
            raise IndexDownError(f"Milvus is unavailable: {cause[:200]}") from None


def _expression(where: Filter) -> str:
    parts = [CROPS]
    if where.cameras:
        parts.append(f"camera in {[_number(name) for name in where.cameras]}")
    if where.excluded_cameras:
        parts.append(f"camera not in {[_number(name) for name in where.excluded_cameras]}")
    if where.since is not None:
        parts.append(f"time >= {where.since:d}")
    if where.until is not None:
        parts.append(f"time <= {where.until:d}")
    for field, excluded in (("key", where.excluded_keys), ("track", where.excluded_tracks)):
        if excluded:
            parts.append(f"{field} not in {[int(number) for number in excluded]}")
    return " and ".join(parts)


def _order(mark: Bookmark) -> tuple[float, int]:
    return math.inf if mark.filled_to is None else mark.filled_to, mark.position


def _number(name: str | None) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(name).encode()).digest()[:8]) >> 1


def _keys(hits: Iterable[Any]) -> Keys:
    return np.array([hit["key"] for hit in hits], np.int64)
