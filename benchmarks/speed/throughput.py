"""Crops a second: the service, against the bare network and against its rivals."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from itertools import batched

from benchmarks.described import load_embedder
from benchmarks.recording import Row
from benchmarks.servers import running
from benchmarks.speed.bench import Bench, Table, decoded, in_turns, ingest, seconds, spread
from benchmarks.speed.light_client import LightClient
from model.runtime.cores import usable_cores
from model.runtime.embedder import Embedder
from model.runtime.model_file import BUNDLED_MODELS
from model.runtime.resizing import Pixels
from service.client.http import Client

TURN_SECONDS = 3
PEER_CROPS = 384


def measure(bench: Bench) -> Iterator[Table]:
    """A table for each bundled model. All take their turns within each round."""

    def sent(client: Client, count: int, **how: int) -> float:
        return count / seconds(ingest, client, bench.new_crops(count), **how)

    def bare(embedder: Embedder, pixels: Pixels) -> float:
        return len(pixels) / seconds(embedder.embed, pixels)

    def with_decoding(peer: Embedder) -> float:
        """Which overlaps its inference, as ours does."""
        parts = list(batched(bench.queries[:PEER_CROPS], 32, strict=False))
        with ThreadPoolExecutor(usable_cores()) as pool:
            batches = partial(pool.map, partial(decoded, model=peer.manifest), parts)
            return PEER_CROPS / seconds(lambda: list(map(peer.embed, batches())))

    with ExitStack() as stack:
        trials: dict[str, Callable[[], float]] = {}
        for model in BUNDLED_MODELS:
            embedder = load_embedder(model, bench.device)
            pixels = decoded(bench.queries[:480], embedder.manifest)
            turn = round(TURN_SECONDS * bare(embedder, pixels) / 128 + 0.5) * 128
            client = stack.enter_context(bench.serve(0, model)).client
            trials[f"{model}: bare inference"] = partial(bare, embedder, pixels)
            trials[f"{model}: ingest in batches"] = partial(sent, client, 2 * turn)
            singly = partial(sent, LightClient(client), turn // 2, batch=1, clients=16)
            trials[f"{model}: 16 clients, a crop each"] = singly
        if find_spec("torch"):
            plain = stack.enter_context(running("benchmarks.speed.plain_service", bench.device))
            trials["FastAPI and torch, in batches"] = partial(sent, plain.client, 128, clients=1)
        for path in bench.peers:
            peer = load_embedder(str(path), bench.device)
            trials[f"{path.stem}, with decoding"] = partial(with_decoding, peer)
        rates = in_turns(trials, bench.rounds)

    def row(name: str) -> Row:
        limit = rates.get(f"{name.partition(':')[0]}: bare inference")
        cells = {"What": name, "Crops/s": spread(rates[name], 0)}
        cells["% of bare inference"] = "" if limit is None else spread(100 * rates[name] / limit, 0)
        ratios = {m: rates[f"{m}: ingest in batches"] / rates[name] for m in BUNDLED_MODELS}
        return cells | {f"{m} ÷ this": spread(r, 2) * (limit is None) for m, r in ratios.items()}

    yield "Throughput", [row(name) for name in rates]
