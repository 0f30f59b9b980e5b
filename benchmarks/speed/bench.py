"""What the parts of the speed benchmark share."""

import io
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.recording import Row
from benchmarks.servers import Server, passerby
from benchmarks.speed.crowd import Crowd
from model.datasets.layouts import read_test_set
from model.runtime.model_file import BUNDLED, Manifest, read_model_file
from model.runtime.pictures import decode
from model.runtime.resizing import Pixels, to_pixels
from service.client.http import Client
from service.inference.engine import Engine, start_engine
from service.sources.sending import BATCH_FILES, IN_FLIGHT

Table = tuple[str, list[Row]]  # with its title


@dataclass
class Bench:
    market: Path
    peers: list[Path]
    device: str
    rounds: int
    largest: int
    work: Path

    def __post_init__(self) -> None:
        queries, self.samples = read_test_set(self.market)
        self.queries = [sample.path.read_bytes() for sample in queries[::7]]
        self._unsent = cycle(self.samples)

    @cached_property
    def engine(self) -> Engine:
        return start_engine(read_model_file(BUNDLED), self.device)

    @cached_property
    def crowd(self) -> Crowd:
        return Crowd(self.engine.embedder, self.samples)

    def serve(self, crops: int, model: str = "bundled") -> AbstractContextManager[Server]:
        """A default server, with at least that many made-up crops in its gallery."""
        if crops and not (folder := self.folder(crops, model)).exists():
            self.crowd.store(crops, folder)
        return passerby(self.folder(crops, model), "--device", self.device, "--model", model)

    def folder(self, crops: int, model: str = "bundled") -> Path:
        return self.work / f"{model}-{self.engine.embedder.manifest.id}-{crops}"

    def new_crops(self, count: int) -> list[bytes]:
        """Real crops, each with a few pixels changed: a server skips those that it has met."""
        files = []
        for sample in islice(self._unsent, count):
            crop, file = decode(sample.path.read_bytes()), io.BytesIO()
            for corner in ((0, 0, 8, 8), (8, 0, 16, 8)):
                crop.paste(tuple(secrets.token_bytes(3)), corner)
            crop.save(file, "JPEG")
            files.append(file.getvalue())
        return files


def decoded(files: Sequence[bytes], model: Manifest) -> Pixels:
    return np.stack([to_pixels(decode(f), model.height, model.width, model.resize) for f in files])


def ingest(
    client: Client, files: Sequence[bytes], batch: int = BATCH_FILES, clients: int = IN_FLIGHT
) -> None:
    """By default as `passerby ingest` does."""

    def send(start: int) -> None:
        part = files[start : start + batch]
        outcomes = client.add(part, [{"camera_id": "1"}] * len(part))
        if any(outcome.status != "created" for outcome in outcomes):
            raise RuntimeError(f"not every crop was stored: {outcomes}")

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, range(0, len(files), batch)))


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def in_turns(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, np.ndarray]:
    """Each trial's figure in each round, after one to warm up.

    A machine's speed drifts, so a ratio means something only within a round.
    """
    figures = [[trial() for trial in trials.values()] for _ in range(1 + rounds)]
    return dict(zip(trials, np.transpose(figures[1:]), strict=True))


def spread(values: ArrayLike, digits: int, ends: tuple[int, int] = (0, 100)) -> str:
    """The median, and the percentiles at `ends`."""
    low, high, middle = (f"{v:,.{digits}f}" for v in np.percentile(np.asarray(values), [*ends, 50]))
    return f"{middle} ({low} to {high})"
