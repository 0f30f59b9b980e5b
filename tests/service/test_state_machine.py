"""Any history of adds, deletions, labels and restarts, against a dictionary."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.calls import add, column, find, post
from tests.hash_model import HashEmbedder, noise, speck
from tests.services import eventually, in_process

seeds = st.integers(0, 24)
times = st.integers(0, 5).map("2026-03-14T0{}:00:00Z".format)
cameras, names = st.sampled_from("ab"), st.sampled_from("xy")
sightings = st.fixed_dictionaries(
    {"camera_id": st.none() | cameras, "track_id": st.none() | names, "timestamp": times},
)
PLACES = {"camera": cameras, "exclude_camera": cameras, "since": times}
TESTS = {
    "camera": lambda crop, value: crop["camera_id"] == value,
    "exclude_camera": lambda crop, value: crop["camera_id"] != value,
    "since": lambda crop, value: crop["timestamp"] >= value,
    "until": lambda crop, value: crop["timestamp"] <= value,
    "label": lambda crop, value: crop["label"] == value,
    "track_id": lambda crop, value: crop["track_id"] == value,
}
deletions = st.one_of(
    st.fixed_dictionaries({name: values}, optional={"exclude_camera": cameras})
    for name, values in {
        "camera": cameras,
        "until": times,
        "label": names,
        "track_id": names,
    }.items()
)


def track_of(seed, crop):
    """The times here are equal, or an hour apart."""
    return (crop["camera_id"], crop["track_id"], crop["timestamp"]) if crop["track_id"] else seed


class Machine(RuleBasedStateMachine):
    def __init__(self, bundled, serve):
        super().__init__()
        self.bundled, self.serve, self.crops = bundled, serve, {}
        self.folder, self.running = tempfile.TemporaryDirectory(), ExitStack()
        self.restart("first")

    def teardown(self):
        self.running.close()
        self.folder.cleanup()

    def passing(self, filters):
        return {
            seed: crop
            for seed, crop in self.crops.items()
            if all(TESTS[name](crop, value) for name, value in filters.items())
        }

    @rule(model=st.sampled_from(["first", "second"]))
    def restart(self, model):
        self.running.close()
        self.model = HashEmbedder(self.bundled, model)
        copies = [HashEmbedder(self.bundled, "first")]
        service = self.serve(self.model, Path(self.folder.name), copies=copies)
        self.http = self.running.enter_context(service).http
        eventually(lambda: not self.http.get("/info").json()["embedding_again"])

    @rule(new=st.dictionaries(seeds, sightings, min_size=1, max_size=12))
    def add(self, new):
        items = [self.crops.get(s, item) | {"id": str(s), "label": None} for s, item in new.items()]
        statuses = column(add(self.http, *map(speck, new), items=items), "status")
        assert statuses == ["duplicate" if seed in self.crops else "created" for seed in new]
        self.crops = dict(zip(new, items, strict=True)) | self.crops

    @rule(seed=seeds)
    def delete_one(self, seed):
        expected = 204 if self.crops.pop(seed, None) else 404
        assert self.http.delete(f"/gallery/{seed}").status_code == expected

    @rule(filters=deletions)
    def delete_many(self, filters):
        spared = filters.get("exclude_camera")
        tracks = {track_of(*each) for each in self.passing(filters).items()}
        unclear = "track_id" in filters and len(tracks) > 1
        if unclear or (spared and not self.passing({"camera": spared})):
            assert self.http.delete("/gallery", params=filters).status_code == 422
            return
        gone = [self.crops.pop(seed) for seed in self.passing(filters)]
        assert self.http.delete("/gallery", params=filters).json()["deleted"] == len(gone)

    @rule(seed=seeds, label=names)
    def label(self, seed, label):
        reply = post(self.http, "/label", gallery_id=seed, label=label)
        assert reply.status_code == (200 if seed in self.crops else 404)
        self.crops.get(seed, {})["label"] = label

    @rule(
        asked=seeds,
        filters=st.fixed_dictionaries({}, optional=PLACES),
        top_k=st.integers(1, 8),
        group_by=st.sampled_from(["", "camera", "track"]),
    )
    def query(self, asked, filters, top_k, group_by):
        best = {}
        for seed, crop in self.passing(filters).items():
            track = track_of(seed, crop)
            group = {"": seed, "camera": crop["camera_id"], "track": track}[group_by]
            score = self.model.vector(noise(seed)) @ self.model.vector(noise(asked))
            best[group] = max(best.get(group, -1), score)
        found = find(self.http, speck(asked), top_k=top_k, group_by=group_by, **filters)
        expected = sorted(best.values(), reverse=True)[:top_k]
        assert column(found, "score") == pytest.approx(expected, abs=2e-3)
        assert set(map(int, column(found, "id"))) <= set(self.passing(filters))

    @invariant()
    def the_listing_is_the_dictionary(self):
        listed = {int(item["id"]): item for item in self.http.get("/gallery").json()["items"]}
        assert listed.keys() == self.crops.keys()
        assert all(crop.items() <= listed[seed].items() for seed, crop in self.crops.items())


@pytest.mark.every_engine
def test_the_service_agrees_with_a_dictionary(bundled, serve):
    quick = settings(max_examples=15 if serve is in_process else 4, stateful_step_count=25)
    run_state_machine_as_test(lambda: Machine(bundled, serve), settings=quick)
