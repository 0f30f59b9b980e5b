"""Sends a morning of drawn pedestrians on five cameras to your server, to try the page with.

python -m examples.walkers
"""

import io
import random
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from examples.draw import OUTFITS, pedestrian
from service.client.http import Client
from service.settings import ClientSettings

ROUTES = {
    "red": "gate lobby stairs office stairs lobby yard gate",
    "blue": "gate yard lobby stairs",
    "green": "lobby yard gate",
    "yellow": "gate lobby yard",
    "white": "office stairs lobby",
    "black": "yard lobby stairs office",
}


def sightings() -> Iterator[tuple[bytes, dict[str, Any]]]:
    rng, seeds, tracks = random.Random(0), count(100), count(1)
    for name, route in ROUTES.items():
        time = datetime(2026, 3, 14, 8, rng.randrange(30), tzinfo=UTC)
        for camera, track in zip(route.split(), tracks, strict=False):
            time += timedelta(seconds=rng.randrange(40, 600))
            for second in range(rng.randint(2, 4)):
                file = io.BytesIO()
                pedestrian(OUTFITS[name], next(seeds)).save(file, "JPEG", quality=92)
                moment = (time + timedelta(seconds=second)).isoformat()
                yield file.getvalue(), {"camera_id": camera, "track_id": track, "timestamp": moment}


if __name__ == "__main__":
    with closing(Client.from_settings(ClientSettings.load())) as client:
        outcomes = client.add(*zip(*sightings(), strict=True))
    print(f"Sent {len(outcomes)} crops. Open {client.url} and search with examples/query.jpg.")
