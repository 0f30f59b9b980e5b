"""A made-up camera network: people in a few outfits walk from the gate to the hall in a minute."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from index.descriptors import unit
from index.scoring.clothing import Colours
from tests.calls import add
from tests.hash_model import HashEmbedder, noise, speck
from tests.services import eventually

PEOPLE, SIZE, WALK = 150, 64, 60
COLOURS = ["black", "blue", "red"]
START = datetime(2026, 3, 14, tzinfo=UTC)
AT_GATE = np.random.default_rng(0).permutation(PEOPLE) * 100


class NetworkEmbedder(HashEmbedder):
    """Picture 2p is person p at the gate, and 2p + 1 in the hall. People 0 and 1 look the same."""

    def __init__(self, bundled):
        super().__init__(bundled, "network", SIZE)
        rng, who = np.random.default_rng(1), np.arange(2 * PEOPLE) // 2
        people = rng.normal(size=(PEOPLE, SIZE)) + 3 * np.eye(SIZE)[np.arange(PEOPLE) % 3]
        people[1] = people[0]
        vectors = unit(people[who] + 0.5 * rng.normal(size=(len(who), SIZE)))
        vectors[3] = unit(0.3 * vectors[0] + vectors[1])  # the twin is the better likeness
        self.known = {noise(n).tobytes(): vector for n, vector in enumerate(vectors)}
        upper, _ = Colours.learn(vectors, np.array(COLOURS)[who % 3], who.astype(str))
        self.manifest = replace(self.manifest, colours={"upper": upper.saved()})

    def vector(self, pixels):
        known = self.known.get(pixels.tobytes())
        return super().vector(pixels) if known is None else known


def moment(seconds):
    return (START + timedelta(seconds=float(seconds))).isoformat()


def walk(http, walking_seconds=lambda person: WALK + person % 7):
    items = [
        {"id": 2 * person + hall, "camera_id": ("gate", "hall")[hall], "track_id": person}
        | {"timestamp": moment(AT_GATE[person] + hall * walking_seconds(person))}
        | {"metadata": {"source": "morning.mp4", "frame": person, "file": f"{person}-{hall}.png"}}
        for person in range(PEOPLE)
        for hall in (0, 1)
    ]
    add(http, *map(speck, range(2 * PEOPLE)), items=items)
    eventually(lambda: http.get("/adapt").json()["corrected_cameras"])
