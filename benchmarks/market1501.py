"""All of Market-1501's test set through HTTP, against a fresh default server."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.colours import read_attributes
from benchmarks.described import AS_IT_IS, Crops, load_embedder, measured
from benchmarks.recording import Row, publish
from benchmarks.reference import Answers
from benchmarks.routes import frame_times
from benchmarks.servers import passerby
from index.metrics.ranking import accuracy
from index.scoring.search import MAX_TOP_K
from model.datasets.layouts import read_test_set
from model.datasets.samples import DISTRACTOR, Sample
from model.runtime.model_file import BUNDLED_MODELS
from service.client.http import Client
from service.domain.times import from_microseconds
from service.evaluation.ranking import labels_of
from service.sources.sending import Crop, send

RECORDED = 1_400_000_000 * 10**6  # The set doesn't say when; any start will do.
SETTLING_SECONDS = 10  # The server adapts within 15.
FIRST = 50  # results of a search by colour


def moments(market: Path, samples: list[Sample]) -> list[str]:
    return [
        from_microseconds(RECORDED + t).isoformat() for t in frame_times(market, samples).tolist()
    ]


def ingest(client: Client, gallery: list[Sample], times: list[str]) -> dict[str, list[int]]:
    """Each id's rows in `gallery`: several, where the data set holds one picture twice."""
    crops = (
        Crop(s.path.name, s.path.read_bytes(), {"camera_id": s.camera, "timestamp": moment})
        for s, moment in zip(gallery, times, strict=True)
    )
    rows: dict[str, list[int]] = {}
    for row, result in enumerate(send(client, crops)):
        assert result.id, result
        rows.setdefault(result.id, []).append(row)
    return rows


def colour_rows(client: Client, attributes: Path, people: dict[str, str]) -> Iterator[Row]:
    """`people` gives each crop's person by its id. Distractors have no colours, and don't count."""
    truth = read_attributes(attributes, "test")
    for part, colours in client.call("GET", "/info")["colours"].items():
        for colour in colours:
            matches = client.query([], top_k=MAX_TOP_K, **{part: colour})["matches"]
            found = [people[m["id"]] for m in matches if people[m["id"]] != DISTRACTOR][:FIRST]
            right = [truth[part].get(person) == colour for person in found]
            wearers = list(truth[part].values()).count(colour)
            row = {"Part": part, "Colour": colour, "People who wear it": wearers}
            yield row | {f"Right of the first {FIRST}, %": 100 * float(np.mean(right))}


def peer_rows(xml: str, queries: list[Sample], gallery: list[Sample]) -> Iterator[Row]:
    """A server can't load an OpenVINO file, so its search is run in this process."""
    embedder = load_embedder(xml)
    asked, stored = Crops.of(embedder, queries), Crops.of(embedder, gallery)
    for name, transform, rerank in (
        ("With no adapting", AS_IT_IS, False),
        ("A picture alone", None, False),
        ("Re-ranked", None, True),
    ):
        rank_1, mean_ap = measured(asked, stored, transform, rerank, cameras_known=False)
        yield {"Query": name, "Rank-1": rank_1, "mAP": mean_ap}


def main(
    market: Path,
    model: str = "bundled",
    device: str = "cpu",
    attributes: Annotated[Path | None, typer.Option(help="market_attribute.mat")] = None,
) -> None:
    """Measure searches by picture, re-ranked, with travel times and by colour."""
    queries, gallery = read_test_set(market)
    title = Path(model).stem + f" on {device}" * (device != "cpu")
    if model.endswith(".xml"):
        publish("market1501", title, list(peer_rows(model, queries, gallery)))
        return
    seen = dict(zip(queries, moments(market, queries), strict=True))
    with (
        tempfile.TemporaryDirectory() as data,
        passerby(Path(data), "--model", model, "--device", device) as server,
        ThreadPoolExecutor(2) as pool,
    ):
        client, answers = server.client, Answers.of(server.client.http)
        rows = ingest(client, gallery, moments(market, gallery))
        time.sleep(SETTLING_SECONDS)

        def measure(name: str, timed: bool = False, **fields: Any) -> Row:
            def ranking(query: Sample) -> np.ndarray:
                place = {"camera_id": query.camera, "timestamp": seen[query]} if timed else {}
                reply = client.query([query.path.read_bytes()], top_k=MAX_TOP_K, **fields, **place)
                return np.concatenate([rows[match["id"]] for match in reply["matches"]])

            result = accuracy(pool.map(ranking, queries), labels_of(queries), labels_of(gallery))
            return {"Query": name, "Rank-1": result.cmc[0], "mAP": result.mean_ap}

        table = [measure("A picture alone"), measure("Re-ranked", rerank=True)]
        publish("market1501", title, [*table, measure("With its camera and time", timed=True)])
        if title in BUNDLED_MODELS:
            answers.record(title)
        if attributes:
            people = {crop: gallery[own[0]].person for crop, own in rows.items()}
            publish(
                "market1501", f"{title}: colours", list(colour_rows(client, attributes, people))
            )


if __name__ == "__main__":
    typer.run(main)
