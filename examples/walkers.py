"""Sends a morning of drawn pedestrians on five cameras to your server, to try the page with.

    python -m examples.walkers            # the morning
    python -m examples.walkers --return   # the person in red comes back now, to raise an alert

It refuses a gallery that holds other crops, as the search would adapt to the drawings too.
Everyone walks the same ways at about the same pace, so the server can learn the links between the
cameras from them:

    gate ── lobby ── stairs ── office
      └─ yard ─┘
"""

import argparse
import io
import random
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import batched, count, cycle, pairwise, product
from typing import Any

from examples.draw import OUTFITS, Outfit, pedestrian
from service.client.http import Client
from service.settings import ClientSettings

Sighting = tuple[bytes, dict[str, Any]]

MORNING = datetime(2026, 3, 14, 8, tzinfo=UTC)
WALKS = {  # in seconds, either way
    frozenset({"gate", "lobby"}): 45,
    frozenset({"lobby", "stairs"}): 25,
    frozenset({"stairs", "office"}): 70,
    frozenset({"lobby", "yard"}): 35,
    frozenset({"yard", "gate"}): 90,
}
STAY = 1500  # seconds, for which someone stops at the office before they turn back
ROUTES = {  # of the people in examples/gallery
    "red": "gate lobby stairs office stairs lobby yard gate",
    "blue": "gate yard lobby stairs",
    "green": "lobby yard gate",
    "yellow": "gate lobby yard",
    "white": "office stairs lobby",
    "black": "yard lobby stairs office",
}
CROWD_ROUTES = ["gate lobby stairs office", "office stairs lobby gate", "lobby yard gate"]
CROWD_TOPS = [  # none is red, so that the example's query has one clear answer
    *(outfit.top for name, outfit in OUTFITS.items() if name != "red"),
    (128, 84, 48),
    (236, 130, 36),
    (124, 62, 168),
    (240, 150, 190),
    (40, 180, 190),
]
CROWD_TROUSERS = [(22, 22, 24), (60, 104, 176), (214, 196, 150), (84, 116, 52), (232, 232, 228)]
DRAWN = {"drawn": True}  # the metadata of each crop
BATCH = 64  # crops in a request


def crowd() -> list[Outfit]:
    """Each has an outfit of their own, which is unlike those of the people in examples/gallery."""

    def is_taken(top: tuple[int, ...], trousers: tuple[int, ...]) -> bool:
        return any(
            top == outfit.top
            and max(abs(a - b) for a, b in zip(trousers, outfit.trousers, strict=True)) < 40
            for outfit in OUTFITS.values()
        )

    return [Outfit(*pair) for pair in product(CROWD_TOPS, CROWD_TROUSERS) if not is_taken(*pair)]


def sightings() -> Iterator[Sighting]:
    """The crowd has one crop for each track, to keep the morning quick to add."""
    rng, seeds, tracks = random.Random(0), count(100), count(1)
    people = [(OUTFITS[name], route, 3) for name, route in ROUTES.items()]
    people += [(outfit, route, 1) for outfit, route in zip(crowd(), cycle(CROWD_ROUTES))]
    for outfit, route, crops in people:
        start = MORNING + timedelta(seconds=rng.randrange(2 * 3600))
        for camera, time in _walk(route.split(), start, rng):
            track = next(tracks)
            for second in range(crops):
                yield _sighting(
                    outfit, next(seeds), camera, track, time + timedelta(seconds=second)
                )


def _walk(cameras: list[str], time: datetime, rng: random.Random) -> Iterator[tuple[str, datetime]]:
    yield cameras[0], time
    for step, (here, there) in enumerate(pairwise(cameras)):
        seconds = WALKS[frozenset({here, there})] * rng.uniform(0.85, 1.2)
        time += timedelta(seconds=round(seconds) + STAY * (here == "office" and step > 0))
        yield there, time


def _sighting(outfit: Outfit, seed: int, camera: str, track: int, time: datetime) -> Sighting:
    file = io.BytesIO()
    pedestrian(outfit, seed).save(file, "JPEG", quality=92)
    return file.getvalue(), {"camera_id": camera, "track_id": track, "timestamp": time.isoformat()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Send drawn pedestrians to your server.")
    parser.add_argument(
        "--return", dest="back", action="store_true", help="the person in red passes the gate now"
    )
    if parser.parse_args().back:
        number = int((now := datetime.now(UTC)).timestamp())
        crops = [_sighting(OUTFITS["red"], number, "gate", number, now)]
        advice = "If they are on the watchlist, its inbox now has an alert."
    else:
        crops, advice = list(sightings()), "Search with examples/query.jpg."
    with closing(Client.from_settings(ClientSettings.load())) as client:
        stored = client.call("GET", "/gallery", params={"limit": 1000})["items"]
        if any(record["metadata"] != DRAWN for record in stored):
            sys.exit(
                f"The gallery at {client.url} holds other crops. Stop that server, and start one "
                'for practice: make run ARGS="--data-dir ~/passerby-practice"'
            )
        for batch in batched(crops, BATCH, strict=False):
            pictures, items = zip(*batch, strict=True)
            client.add(pictures, [item | {"metadata": DRAWN} for item in items])
    print(f"Sent {len(crops)} crop{'s' * (len(crops) > 1)} to {client.url}. {advice}")


if __name__ == "__main__":
    main()
