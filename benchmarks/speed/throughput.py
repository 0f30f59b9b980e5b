"""Crops a second: the service, against the bare network and against its rivals."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.peer import PeerEmbedder
from benchmarks.servers import running
from benchmarks.speed.bench import Bench, Table, decoded, in_turns, ingest, seconds, spread
from benchmarks.speed.light_client import LightClient
from model.runtime.cores import usable_cores
from model.runtime.cpu import open_session
from model.runtime.embedder import Embedder, in_batches
from model.runtime.model_file import BUNDLED, INPUT, read_model_file
from model.runtime.precision import to_int8
from service.client.http import Client
from service.inference.engine import start_engine

LIMIT, OURS = "The limit: bare inference", "Passerby, in batches"
TURN_SECONDS = 2.5


def measure(bench: Bench) -> Iterator[Table]:
    embedder = bench.engine.embedder
    pixels = decoded(bench.queries[:256], embedder.manifest)
    turn = round(TURN_SECONDS * len(pixels) / seconds(embedder.embed, pixels) / 128 + 0.5) * 128

    def bare(embed: Callable[..., object]) -> float:
        return len(pixels) / seconds(embed, pixels)

    def sent(client: Client, count: int, **how: int) -> float:
        return count / seconds(ingest, client, bench.new_crops(count), **how)

    def with_decoding(peer: Embedder) -> float:
        """Which overlaps its inference, as ours does."""
        parts = [bench.queries[start : start + 32] for start in range(0, 192, 32)]
        with ThreadPoolExecutor(usable_cores()) as pool:
            batches = partial(pool.map, partial(decoded, model=peer.manifest), parts)
            return 192 / seconds(lambda: list(map(peer.embed, batches())))

    with ExitStack() as stack:
        client = stack.enter_context(bench.serve(0)).client
        trials: dict[str, Callable[[], float]] = {
            LIMIT: partial(bare, embedder.embed),
            OURS: partial(sent, client, 2 * turn),
        }
        for name, sender in (("light", LightClient(client)), ("httpx", client)):
            trials[f"Passerby, 16 {name} clients, a crop each"] = partial(
                sent, sender, turn // 2, batch=1, clients=16
            )
        if bench.device == "cpu":
            graph = to_int8(read_model_file(BUNDLED)).SerializeToString()
            session = open_session(graph, usable_cores())
            trials["Bare inference, all cores on each 16"] = partial(
                bare, lambda crops: [session.run(None, {INPUT: b}) for b in in_batches(crops, 16)]
            )
        if find_spec("torch"):
            plain = stack.enter_context(running("benchmarks.speed.plain_service", bench.device))
            trials["FastAPI and torch, in batches"] = partial(sent, plain.client, 128, clients=1)
        for path in bench.peers:
            peer = _load(path, bench.device)
            trials[f"{path.stem}, with decoding"] = partial(with_decoding, peer)
        rates = in_turns(trials, bench.rounds)
    yield [
        {
            "What": name,
            "Crops/s": spread(own, 0),
            "% of the limit": spread(100 * own / rates[LIMIT], 0),
            "Passerby ÷ this": spread(rates[OURS] / own, 2),
        }
        for name, own in rates.items()
    ]


def _load(path: Path, device: str) -> Embedder:
    if path.suffix == ".xml":
        return PeerEmbedder(path)
    return start_engine(read_model_file(path), device).embedder
