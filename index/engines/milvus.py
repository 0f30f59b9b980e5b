"""Search in a Milvus collection, which servers share and which outlasts them.

Cameras and tracks are stored as 63-bit digests, so a filter holds only numbers and no user's text.
milvus-lite has no filter templates to bind them with.
"""

import hashlib
import json
import logging
import time
from collections.abc import Iterable
from itertools import islice, zip_longest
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
LOTS = 2**32
BOOKMARK = -1  # the key of the row that holds it, so that it is lost if and when the data is
CROPS = "key >= 0"
STALE_SHARE = 0.001  # of the rows: so many may change before the count and sample are taken again
NUMBERS = ("camera", "track", "time", "lot")

logging.getLogger("pymilvus").setLevel(logging.CRITICAL)  # it logs a traceback for all it raises


class MilvusIndex:
    engine = "milvus"

    def __init__(
        self, size: int, url: str, token: str = "", family: str = "passerby", name: str = "crops"
    ) -> None:
        self._size, self._url, self._token, self._family = size, url, token, family
        self.collection = f"{family}_{name}"
        self._client: MilvusClient | None = None
        self._position = 0
        self._count, self._changed = 0, np.inf
        self._samples: dict[int, Floats] = {}

    def __len__(self) -> int:
        if self._changed > STALE_SHARE * self._count:
            self._count, self._changed, self._samples = self._count_of(CROPS), 0, {}
        return self._count

    def named(self, family: str, name: str) -> Self:
        return type(self)(self._size, self._url, self._token, family, name)

    def empty(self) -> Self:
        other = self.named(self._family, str(time.time_ns()))
        other.start(Bookmark(0, None))
        return other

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
            "create_collection", schema=schema, index_params=indexes, consistency_level="Strong"
        )
        self._changed = np.inf
        self.mark(bookmark)

    def bookmark(self) -> Bookmark | None:
        try:
            rows = self._call("get", ids=[BOOKMARK], output_fields=["time", "track"])
        except IndexDownError:
            if not self._call("has_collection") or not self._call("list_indexes"):
                return None
            self._call("load_collection")  # as after a restart
            rows = self._call("get", ids=[BOOKMARK], output_fields=["time", "track"])
        if not rows:
            return None
        position, filled = rows[0]["time"], rows[0]["track"]
        self._changed += abs(position - self._position)  # by other servers too
        self._position = position
        return Bookmark(position, None if filled < 0 else filled)

    def mark(self, bookmark: Bookmark) -> None:
        filled = -1 if bookmark.filled_to is None else bookmark.filled_to
        numbers = {"camera": 0, "track": filled, "time": bookmark.position, "lot": 0}
        vector = np.eye(1, self._size, dtype=np.float32)[0]
        self._call("upsert", data=[{"key": BOOKMARK, "vector": vector} | numbers])

    def drop_siblings(self) -> None:
        for other in self._ask("list_collections"):
            if other.startswith(f"{self._family}_") and other != self.collection:
                self._ask("drop_collection", collection_name=other)

    def add(self, entries: Entries) -> None:
        columns = entries.keys.tolist(), entries.cameras, entries.tracks, entries.times.tolist()
        rows = [
            {
                "key": key,
                "vector": vector,
                "camera": _number(camera),
                "track": ~key if track is None else _number(camera, track),
                "time": moment,
                "lot": key * 2654435761 % LOTS,
            }
            for (key, camera, track, moment), vector in zip(
                zip_longest(*columns), entries.vectors.astype(np.float32), strict=True
            )
        ]
        if rows:
            self._call("upsert", data=rows)
            self._changed += len(rows)

    def remove(self, keys: Keys) -> None:
        if crops := keys[keys >= 0].tolist():
            self._call("delete", ids=crops)
            self._changed += len(crops)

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

    def groups(self, keys: Keys, by: Grouping) -> Keys:
        rows = self._call("get", ids=keys.tolist(), output_fields=[by]) if len(keys) else []
        known = {row["key"]: row[by] for row in rows}
        return np.array([known.get(key, ~key) for key in keys.tolist()], np.int64)

    def sample(self, count: int) -> Floats:
        """The crops that drew the lowest lots."""
        total = len(self)
        if (sample := self._samples.get(count)) is None:
            drawn: list[Any] = []
            below = min(LOTS * count // max(total, 1) + 1, LOTS // 2)
            while len(drawn) < min(count, total) and below < LOTS:
                below *= 2
                drawn = self._call(
                    "query", filter=f"{CROPS} and lot < {below}", output_fields=["lot"]
                )
            keys = [row["key"] for row in sorted(drawn, key=lambda row: row["lot"])[:count]]
            rows = self._call("get", ids=keys, output_fields=["vector"]) if keys else []
            sample = self._samples[count] = self._vectors(sorted(rows, key=lambda row: row["key"]))
        return sample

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
            breadth = min(breadth * max(len(self), passing) // passing, MAX_BREADTH)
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
    return " and ".join(parts)


def _number(*names: str | None) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:8]) >> 1


def _keys(hits: Iterable[Any]) -> Keys:
    return np.array([hit["key"] for hit in hits], np.int64)
